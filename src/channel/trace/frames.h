/* How a walk crosses stubs and thunks, in the program and in the recorder. Async-signal-safe. */
#pragma once

#include "channel/trace/plan.h"

static inline bool trace_step_to(const CodeQuestion *question, CallerFrame caller,
                                 uint64_t pushed_words, CodeInfo *info)
{
    const Registers *registers = question->registers;
    caller.sp = registers->value[REGISTER_SP] + pushed_words * sizeof(uint64_t);
    caller.slot = caller.sp - sizeof(uint64_t);
    caller.keeps_registers = true;
    *info = (CodeInfo){CODE_HAS_CALLER, .caller = caller};
    return true;
}

/* A stub's caller is the instruction that it stands for. */
static inline bool trace_describe_stub(const PlacedPlan *placed, const CodeQuestion *question,
                                       CodeInfo *info)
{
    const Stub *stub = plan_stub_at(placed, question->address);
    if (!stub)
        return false;
    uint64_t offset = question->address - placed->address -
                      (uint64_t)((const char *)stub->code - (const char *)placed->plan);
    const StubStep *step = stub->steps;
    while (step + 1 < stub->steps + stub->step_count && step[1].offset <= offset)
        step++;
    return trace_step_to(
        question, (CallerFrame){placed->bias + stub->site + step->original, .is_interrupted = true},
        step->pushed_words, info);
}

/* A thunk pops its caller's address first, and pushes it again last. */
static inline bool trace_describe_thunk(uint64_t caller, const CodeQuestion *question,
                                        CodeInfo *info)
{
    enum { POPPED_FROM = 4, PUSHED_FROM = 14 };
    uint64_t offset = question->address % THUNK_BYTES;
    return trace_step_to(question, (CallerFrame){caller},
                         offset < POPPED_FROM || offset >= PUSHED_FROM, info);
}
