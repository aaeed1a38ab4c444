/* Splits a chain at its marks, and hands the program's part to the resolver. */
#include "import/perf_stack.h"

#include "format/notes.h"

#define NAME_GUEST "[guest]"

/* With no live process, the resolver reads a perf map once if all samples bear the same time. */
enum { SAMPLE_MOMENT = 1, USUAL_MAX_CHAIN = 127, WARNED_PERCENT = 5 };

typedef struct Chain {
    size_t user_count;
    size_t kernel_count;
    bool is_whole;
} Chain;

/* The first address after a mark was running, and the others are where calls return to. */
static Chain split_chain(PerfStacks *stacks, const PerfEvent *event, Cursor words)
{
    Chain chain = {0};
    uint64_t context = PERF_CONTEXT_USER;
    while (cursor_left(&words)) {
        uint64_t word = cursor_u64(&words);
        bool is_user = context == (uint64_t)PERF_CONTEXT_USER;
        size_t *count = is_user ? &chain.user_count : &chain.kernel_count;
        if (word >= (uint64_t)PERF_CONTEXT_MAX) {
            context = word;
        } else if (!is_user && context != (uint64_t)PERF_CONTEXT_KERNEL) {
            stacks->has_met_other_chain = true;
        } else if (word) {
            (is_user ? stacks->user : stacks->inner)[*count] = word - (*count > 0);
            ++*count;
        }
    }
    size_t most = event->attr.sample_max_stack ? event->attr.sample_max_stack : USUAL_MAX_CHAIN;
    chain.is_whole = chain.user_count + chain.kernel_count != most;
    return chain;
}

static Registers read_registers(uint64_t mask, Cursor words)
{
    Registers registers = {0};
    for (; mask && cursor_left(&words); mask &= mask - 1) {
        unsigned number = perf_register_number((unsigned)__builtin_ctzll(mask));
        uint64_t value = cursor_u64(&words);
        if (number < REGISTER_COUNT) {
            registers.value[number] = value;
            registers.known |= REGISTER_BIT(number);
        }
    }
    return registers;
}

/* Returns 0 if the sample has no copy that can be walked. */
static uint32_t unwind(PerfStacks *stacks, const PerfEvent *event, const PerfSample *sample,
                       PastThread *thread)
{
    if (!(event->attr.sample_type & PERF_SAMPLE_STACK_USER) || !cursor_left(&sample->registers))
        return 0;
    stacks->has_met_foreign_copy |= !stacks->can_unwind;
    RawSample raw = {SAMPLE_MOMENT, 0,
                     read_registers(event->attr.sample_regs_user, sample->registers)};
    AddressSpace *space = thread->process->space;
    uint64_t pc;
    /* In the middle of exec, the registers are still those of the program that is gone. */
    if (!stacks->can_unwind || !registers_get(&raw.registers, REGISTER_SP, &raw.stack.start) ||
        !registers_get(&raw.registers, REGISTER_PC, &pc) || !address_space_find(space, pc))
        return 0;
    raw.stack.bytes = sample->stack.at;
    raw.stack.size = cursor_left(&sample->stack);
    return resolver_unwind(stacks->import->resolver, space, thread->stacks, &raw);
}

uint32_t perf_stacks_intern(PerfStacks *stacks, const PerfEvent *event, const PerfSample *sample,
                            uint16_t flags, PastThread *thread)
{
    Resolver *resolver = stacks->import->resolver;
    unsigned mode = flags & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL)
        return resolver_label(resolver, 0,
                              mode >= PERF_RECORD_MISC_GUEST_KERNEL ? NAME_GUEST : NAME_UNKNOWN);
    Chain chain = split_chain(stacks, event, sample->chain);
    /* A precise event's address is more exact than the one at which its chain begins. */
    if (sample->ip && mode == PERF_RECORD_MISC_KERNEL) {
        stacks->inner[0] = sample->ip;
        chain.kernel_count = MAX(chain.kernel_count, 1);
    }
    uint32_t stack = chain.user_count ? 0 : unwind(stacks, event, sample, thread);
    if (sample->ip && mode == PERF_RECORD_MISC_USER) {
        stacks->user[0] = sample->ip;
        chain.is_whole &= chain.user_count || !(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN);
        chain.user_count = MAX(chain.user_count, 1);
    }
    if (!stack && chain.user_count)
        stack = resolver_intern(resolver, thread->process->space, thread->stacks, stacks->user,
                                chain.user_count, chain.is_whole, SAMPLE_MOMENT);
    if (mode == PERF_RECORD_MISC_USER)
        return stack;
    return kernel_names_push(stacks->kernel, stack, stacks->inner, chain.kernel_count);
}

void perf_stacks_finish(const PerfStacks *stacks)
{
    Writer *writer = stacks->import->writer;
    const ResolverCounts *counts = resolver_counts(stacks->import->resolver);
    if (counts->overran * 100 > counts->walked * WARNED_PERCENT)
        note_warning(writer,
                     "%.0f%% of the stacks are longer than perf's copy, and so " NAME_TRUNCATED
                     "; record with --call-graph dwarf,65528",
                     100.0 * (double)counts->overran / (double)counts->walked);
    if (stacks->has_met_foreign_copy)
        note_warning(writer,
                     "the stacks were copied on another architecture, so they are " NAME_TRUNCATED
                     "; import the file there");
    if (stacks->has_met_other_chain)
        note_warning(writer, "some call chains are deferred, or a guest's, and lack those callers; "
                             "record with --call-graph fp or dwarf");
}
