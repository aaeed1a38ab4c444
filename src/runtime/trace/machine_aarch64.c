/* The recorder makes no plans on this architecture, so none of this is reached. */
#include "runtime/trace/trace.h"

const char trace_enter_code[1], trace_probe_code[1];
__asm__(".hidden trace_thunks\n"
        ".globl trace_thunks\n"
        ".comm trace_thunks, 1048576, 32\n");
uint64_t trace_callers[THUNK_COUNT];

uint64_t trace_call_aside(uint64_t first, uint64_t second, uint64_t (*function)(uint64_t, uint64_t))
{
    return function(first, second);
}

PlacingOutcome trace_machine_prepare(void)
{
    return PLAN_UNWRITABLE;
}

void trace_write_jump(uint64_t site, uint64_t target)
{
    (void)site, (void)target;
}

void trace_read_signal_stack(stack_t *stack)
{
    (void)stack;
}
