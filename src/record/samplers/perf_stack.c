/* Hands a perf sample's registers and stack to the resolver. */
#include "record/samplers/perf_stack.h"

#include "perf/registers.h"
#include "record/openmp/openmp_tracer.h"

#include <linux/perf_event.h>

/* Returns 0 if the sample has no stack of the program's. */
static uint32_t read_own_stack(Session *session, Thread *thread, Cursor *body, uint64_t time,
                               bool is_in_kernel)
{
    RawSample sample = {.time = time, .task = thread->tid};
    bool has_registers = cursor_u64(body) != PERF_SAMPLE_REGS_ABI_NONE;
    if (has_registers)
        perf_registers_read(body, &sample.registers);
    uint64_t requested_bytes = cursor_u64(body);
    sample.stack.start = sample.registers.value[REGISTER_SP];
    sample.stack.bytes = cursor_take(body, requested_bytes);
    uint64_t copied_bytes = requested_bytes ? cursor_u64(body) : 0;
    sample.stack.size = MIN(copied_bytes, requested_bytes);
    if (!has_registers || session->is_paused)
        return 0;
    /* In the middle of exec, the registers are still those of the program that is gone. */
    AddressSpace *space = thread->process->space;
    if (is_in_kernel && !address_space_find(space, sample.registers.value[REGISTER_PC]))
        return 0;
    tasks_note_command(session->tasks, thread->process, time);
    uint32_t stack = resolver_unwind(session->resolver, space, thread->stacks, &sample);
    return session->openmp ? openmp_place_stack(session->openmp, thread->id, stack) : stack;
}

uint32_t perf_stack_read(Session *session, Thread *thread, Cursor *body, uint64_t time,
                         bool is_in_kernel)
{
    StackWriter *stacks = resolver_stack_writer(session->resolver);
    stack_writer_lease(stacks, true);
    uint32_t stack = read_own_stack(session, thread, body, time, is_in_kernel);
    if (is_in_kernel || !stack)
        stack = resolver_label(session->resolver, stack, is_in_kernel ? NAME_KERNEL : NAME_UNKNOWN);
    stack_writer_lease(stacks, false);
    return stack;
}
