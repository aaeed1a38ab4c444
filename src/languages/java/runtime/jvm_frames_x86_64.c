/* Every Java frame, interpreted or compiled, keeps its caller's rbp below its return address. */
#include "languages/java/runtime/jvm_frames.h"

#include "languages/java/runtime/jvm_stack.h"

enum { WORD = sizeof(uint64_t), MAX_STUB_FRAME_BYTES = 4096, CALL_STUB_METHOD_DEPTH = 3 * WORD };
enum { REGISTER_RAX = 0, REGISTER_R13 = 13 };

/* While the interpreter makes room for a method's locals, it has the return address in rax and the
 * caller's rsp in r13. */
enum { STAGE_CALLED, STAGE_PUSHED, STAGE_MAKING_LOCALS, STAGE_LINKED };

static Registers registers_of(uint64_t pc, uint64_t sp, uint64_t fp)
{
    return (Registers){{[REGISTER_PC] = pc, [REGISTER_SP] = sp, [REGISTER_FP] = fp},
                       REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_SP) |
                           REGISTER_BIT(REGISTER_FP)};
}

void jvm_frames_set_context(ucontext_t *context, const Registers *registers)
{
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)registers->value[REGISTER_PC];
    context->uc_mcontext.gregs[REG_RSP] = (greg_t)registers->value[REGISTER_SP];
    context->uc_mcontext.gregs[REG_RBP] = (greg_t)registers->value[REGISTER_FP];
}

static bool leave_by_slot(uint64_t slot, const StackMemory *memory, Registers *caller)
{
    *caller = registers_of(0, slot + WORD, 0);
    return stack_memory_read(memory, slot, &caller->value[REGISTER_PC]) &&
           stack_memory_read(memory, slot - WORD, &caller->value[REGISTER_FP]);
}

/* If rbp were an outer frame's, this one's return address would lie between rsp and rbp. */
static bool owns_frame_pointer(uint64_t sp, uint64_t fp, const StackMemory *memory)
{
    if (fp - sp > MAX_STUB_FRAME_BYTES)
        return false;
    for (uint64_t word; sp < fp; sp += WORD)
        if (!stack_memory_read(memory, sp, &word) || jvm_has_generated(word))
            return false;
    return true;
}

bool jvm_frames_leave_unframed(const Registers *top, const StackMemory *memory, int stage,
                               Registers *caller)
{
    uint64_t sp = top->value[REGISTER_SP];
    uint64_t fp = top->value[REGISTER_FP];
    *caller = registers_of(0, sp + WORD, fp);
    const JvmAnchor *anchor = &jvm_thread.anchor;
    if (anchor->sp && *anchor->sp && *anchor->fp == fp)
        return stage == STAGE_LINKED && leave_by_slot(fp + WORD, memory, caller);
    switch (stage) {
    case STAGE_CALLED:
        /* Only an interruption gives every register; code that has made a call is past this. */
        return top->known == REGISTERS_ALL &&
               stack_memory_read(memory, sp, &caller->value[REGISTER_PC]);
    case STAGE_PUSHED:
        return leave_by_slot(sp + WORD, memory, caller);
    case STAGE_MAKING_LOCALS:
        return registers_get(top, REGISTER_RAX, &caller->value[REGISTER_PC]) &&
               registers_get(top, REGISTER_R13, &caller->value[REGISTER_SP]) &&
               caller->value[REGISTER_SP] - sp <= MAX_STUB_FRAME_BYTES;
    default:
        return owns_frame_pointer(sp, fp, memory) && leave_by_slot(fp + WORD, memory, caller);
    }
}

bool jvm_frames_leave_call_stub(uint64_t slot, const StackMemory *memory, Registers *caller,
                                uint64_t *method)
{
    uint64_t fp;
    uint64_t callers_fp;
    uint64_t pc;
    if (!stack_memory_read(memory, slot - WORD, &fp) || fp - slot > MAX_STUB_FRAME_BYTES ||
        !stack_memory_read(memory, fp, &callers_fp) || !stack_memory_read(memory, fp + WORD, &pc) ||
        !stack_memory_read(memory, fp - CALL_STUB_METHOD_DEPTH, method))
        return false;
    *caller = registers_of(pc - 1, fp + WORD + WORD, callers_fp);
    return true;
}
