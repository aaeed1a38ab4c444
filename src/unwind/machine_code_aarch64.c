/* Recognises AArch64 frame set-up, returns and calls. */
#include "base/instruction_aarch64.h"
#include "unwind/machine_code.h"

/* stp x29, x30, [sp, #-N]! */
static bool pushes_frame_record(uint32_t word)
{
    return (word & 0xffc07fff) == 0xa9807bfd;
}

/* add x29, sp, #N, of which mov x29, sp is a form. */
static bool sets_frame_pointer(uint32_t word)
{
    return (word & 0xffc003ff) == 0x910003fd;
}

CodeKind code_kind_by_prologue(const uint8_t *code, size_t size, uint64_t offset)
{
    for (size_t at = 0; at + INSTRUCTION_BYTES <= size; at += INSTRUCTION_BYTES) {
        if (!sets_frame_pointer(instruction_at(code + at)))
            continue;
        if (offset > at)
            return CODE_FRAME_POINTER;
        return offset ? CODE_AFTER_PUSH : CODE_AT_ENTRY;
    }
    return CODE_OPAQUE;
}

CodeKind code_kind_at(const uint8_t instruction[INSTRUCTION_BYTES])
{
    uint32_t word = instruction_at(instruction);
    bool is_return = word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff;
    if (is_return || pushes_frame_record(word))
        return CODE_AT_ENTRY;
    return sets_frame_pointer(word) ? CODE_AFTER_PUSH : CODE_FRAME_POINTER;
}

/* bl, blr, and the forms of blr that authenticate. */
bool code_ends_in_call(const uint8_t code[CALL_BYTES])
{
    uint32_t word = instruction_at(code + CALL_BYTES - INSTRUCTION_BYTES);
    return word >> 26 == OPCODE_BRANCH_AND_LINK || (word & 0xfefff000) == 0xd63f0000;
}

/* mov x8, #139 (rt_sigreturn), and svc 0. */
bool code_returns_from_signal(const uint8_t code[CALL_BYTES])
{
    return instruction_at(code) == 0xd2801168 &&
           instruction_at(code + INSTRUCTION_BYTES) == 0xd4000001;
}

bool code_starts_thread(const uint8_t code[CALL_BYTES])
{
    (void)code;
    return false;
}
