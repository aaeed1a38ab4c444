/* Every Java frame keeps its caller's x29 below its return address. Before it has, that is in x30. */
#include "languages/java/runtime/jvm_frames.h"

enum { WORD = sizeof(uint64_t), MAX_STUB_FRAME_BYTES = 4096, CALL_STUB_METHOD_DEPTH = 3 * WORD };

void jvm_frames_set_context(ucontext_t *context, const Registers *registers)
{
    context->uc_mcontext.pc = registers->value[REGISTER_PC];
    context->uc_mcontext.sp = registers->value[REGISTER_SP];
    context->uc_mcontext.regs[REGISTER_FP] = registers->value[REGISTER_FP];
}

/* The link register may be stale, and nothing tells, so such a sample stays unwalked. */
bool jvm_frames_leave_unframed(const Registers *top, const StackMemory *memory, int stage,
                               Registers *caller)
{
    (void)memory;
    (void)stage;
    *caller = *top;
    return false;
}

bool jvm_frames_leave_call_stub(uint64_t slot, const StackMemory *memory, Registers *caller,
                                uint64_t *method)
{
    uint64_t fp;
    uint64_t pc;
    *caller = (Registers){.known = REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_SP) |
                                   REGISTER_BIT(REGISTER_FP)};
    if (!stack_memory_read(memory, slot - WORD, &fp) || fp - slot > MAX_STUB_FRAME_BYTES ||
        !stack_memory_read(memory, fp, &caller->value[REGISTER_FP]) ||
        !stack_memory_read(memory, fp + WORD, &pc) ||
        !stack_memory_read(memory, fp - CALL_STUB_METHOD_DEPTH, method))
        return false;
    caller->value[REGISTER_PC] = plain_return_address(pc) - 1;
    caller->value[REGISTER_SP] = fp + WORD + WORD;
    return true;
}
