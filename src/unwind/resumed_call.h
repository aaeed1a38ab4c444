/* A stop by the ptrace sampler can cut a transfer short. The thread then does the rest in a few
 * instructions at the very end of its vdso, with this on its stack. A walk starts from the place of
 * the original call. Async-signal-safe. */
#pragma once

#include "base/page.h"
#include "unwind/memory.h"
#include "unwind/registers.h"

enum { RESUMING_CODE_BYTES = 64 };
#define RESUMED_CALL_MARK 0x6c6c61636f6d796bULL

/* In the order in which the instructions pop it. */
typedef struct ResumedCall {
    uint64_t result;
    uint64_t mark;   /* RESUMED_CALL_MARK, exclusive-or the address of the instructions */
    uint64_t cursor; /* the program's value of the register that points to the present step */
    uint64_t arguments[6];
    uint64_t pc;
    uint64_t flags;
    uint64_t sp;
} ResumedCall;

static inline bool resumed_call_may_be_at(uint64_t pc)
{
    return pc % PAGE_BYTES >= PAGE_BYTES - RESUMING_CODE_BYTES;
}

/* `call` is whatever is at the top of the stack. */
static inline bool resumed_call_is(const ResumedCall *call, uint64_t pc)
{
    return pc - (call->mark ^ RESUMED_CALL_MARK) < RESUMING_CODE_BYTES;
}

static inline void resumed_call_leave(const ResumedCall *call, Registers *registers)
{
    if (!resumed_call_is(call, registers->value[REGISTER_PC]))
        return;
    registers->value[REGISTER_PC] = call->pc;
    registers->value[REGISTER_SP] = call->sp;
#if defined(__x86_64__)
    enum { RBX = 3 };
    registers->value[RBX] = call->cursor;
#endif
}

/* The same, for a copy of the stack that begins at sp. */
static inline void resumed_call_leave_copy(const StackMemory *stack, Registers *registers)
{
    ResumedCall call;
    if (stack->size < sizeof call)
        return;
    memcpy(&call, stack->bytes, sizeof call);
    resumed_call_leave(&call, registers);
}
