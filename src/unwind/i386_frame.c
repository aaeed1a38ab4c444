/* Each way is taken only if it leads to an address that follows a call. */
#include "unwind/i386_frame.h"

enum { WORD = 4, MAX_FRAME_BYTES = 1 << 20, START_BYTES = 64 };

static bool return_through(const CodeReader *reader, const CodeQuestion *question, uint64_t slot,
                           uint64_t fp, CodeInfo *info)
{
    uint64_t word;
    if (!stack_memory_read(question->memory, slot, &word) ||
        !code_follows_call(reader, (uint32_t)word))
        return false;
    info->caller = (CallerFrame){(uint32_t)word, slot + WORD, (uint32_t)fp, slot};
    return true;
}

/* The CFI of glibc's memcpy and mempcpy leaves out a push. */
static void mend_leaf(const CodeReader *reader, const CodeQuestion *question, CodeInfo *info)
{
    CfiRow row;
    if (!question->is_interrupted ||
        !cfi_row_at(&info->cfi, question->address - info->bias, &row) || row.cfa_expression ||
        row.cfa_register != REGISTER_SP || row.cfa_offset != WORD)
        return;
    const uint64_t *values = question->registers->value;
    if (!return_through(reader, question, values[REGISTER_SP], values[REGISTER_FP], info) &&
        return_through(reader, question, values[REGISTER_SP] + WORD, values[REGISTER_FP], info))
        info->kind = CODE_HAS_CALLER;
}

/* A function that was stopped before it had set fp, or after it had restored it, still has its
 * return address on top, or under the fp that it has pushed. */
static bool is_outside_frame(const CodeReader *reader, const CodeQuestion *question, uint64_t fp,
                             CodeInfo *info)
{
    uint64_t sp = question->registers->value[REGISTER_SP];
    uint64_t top;
    if (!question->is_interrupted || !stack_memory_read(question->memory, sp, &top))
        return false;
    return return_through(reader, question, (uint32_t)top == fp ? sp + WORD : sp, fp, info);
}

/* `mov (%esp), %ebx; ret` follows _start, and all position-independent code calls it. */
static bool is_in_pc_thunk(const CodeReader *reader, const CodeQuestion *question)
{
    static const uint8_t thunk[] = {0x8b, 0x1c, 0x24, 0xc3};
    uint8_t code[2 * sizeof thunk - 1];
    return question->is_interrupted &&
           reader->read(reader->context, question->address + 1 - sizeof thunk, code, sizeof code) &&
           (!memcmp(code, thunk, sizeof thunk) ||
            !memcmp(code + sizeof thunk - 1, thunk, sizeof thunk));
}

/* gcc's main aligns the stack, and then pushes a copy of its return address. */
static uint64_t slot_above(const StackMemory *memory, uint64_t fp)
{
    enum { ALIGNMENT = 16 };
    uint64_t copy = 0;
    uint64_t word;
    stack_memory_read(memory, fp + WORD, &copy);
    for (uint64_t slot = fp + 2ULL * WORD; slot < fp + 2ULL * WORD + ALIGNMENT; slot += WORD)
        if (stack_memory_read(memory, slot, &word) && (uint32_t)word == (uint32_t)copy)
            return slot;
    return fp + WORD;
}

void i386_frame_describe(const CodeReader *reader, const CodeQuestion *question,
                         uint64_t past_entry, CodeInfo *info)
{
    uint64_t fp = 0;
    uint64_t saved_fp;
    registers_get(question->registers, REGISTER_FP, &fp);
    if (info->kind == CODE_HAS_CFI)
        mend_leaf(reader, question, info);
    else if (past_entry < START_BYTES && !is_in_pc_thunk(reader, question))
        info->kind = CODE_OUTERMOST;
    else if (is_outside_frame(reader, question, fp, info))
        info->kind = CODE_HAS_CALLER;
    else if (fp - question->registers->value[REGISTER_SP] > MAX_FRAME_BYTES)
        info->kind = CODE_OPAQUE;
    else if (!stack_memory_read(question->memory, fp, &saved_fp))
        info->kind = CODE_NEEDS_MEMORY;
    else
        info->kind =
            return_through(reader, question, slot_above(question->memory, fp), saved_fp, info)
                ? CODE_HAS_CALLER
                : CODE_OPAQUE;
}
