/* Recognises x86-64 frame set-up, returns and calls. */
#include "unwind/machine_code.h"

enum { PUSH_RBP = 0x55, RETURN = 0xc3, RETURN_AND_POP = 0xc2, CALL_DIRECT = 0xe8, GROUP_5 = 0xff };

/* mov %rsp,%rbp has two encodings. */
static bool sets_frame_pointer(const uint8_t *code)
{
    return memcmp(code, "\x48\x89\xe5", 3) == 0 || memcmp(code, "\x48\x8b\xec", 3) == 0;
}

CodeKind code_kind_by_prologue(const uint8_t *code, size_t size, uint64_t offset)
{
    /* Compilers schedule other instructions before the push, and between it and the move. */
    size_t push = SIZE_MAX;
    for (size_t at = 0; at + 3 <= size; at++) {
        if (code[at] == PUSH_RBP) {
            push = at;
        } else if (push != SIZE_MAX && sets_frame_pointer(code + at)) {
            if (offset <= push)
                return CODE_AT_ENTRY;
            return offset <= at ? CODE_AFTER_PUSH : CODE_FRAME_POINTER;
        }
    }
    return CODE_OPAQUE;
}

CodeKind code_kind_at(const uint8_t instruction[INSTRUCTION_BYTES])
{
    if (instruction[0] == RETURN || instruction[0] == RETURN_AND_POP ||
        (instruction[0] == PUSH_RBP && sets_frame_pointer(instruction + 1)))
        return CODE_AT_ENTRY;
    return sets_frame_pointer(instruction) ? CODE_AFTER_PUSH : CODE_FRAME_POINTER;
}

/* The length of an indirect call, less prefixes, given its ModRM byte and the byte after that. */
static size_t indirect_call_length(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6;
    unsigned operand = modrm & 7;
    if (mode == 3)
        return 2;
    size_t length = operand == 4 ? 3 : 2;
    if (mode == 1)
        return length + 1;
    bool has_no_base = (operand == 4 ? sib & 7 : operand) == 5;
    return mode == 2 || has_no_base ? length + 4 : length;
}

bool code_ends_in_call(const uint8_t code[CALL_BYTES])
{
    if (code[CALL_BYTES - 5] == CALL_DIRECT)
        return true;
    for (size_t length = 2; length <= 7; length++) {
        const uint8_t *call = code + CALL_BYTES - length;
        if (call[0] == GROUP_5 && (call[1] >> 3 & 7) == 2 &&
            indirect_call_length(call[1], length > 2 ? call[2] : 0) == length)
            return true;
    }
    return false;
}

bool code_returns_from_signal(const uint8_t code[CALL_BYTES])
{
    /* mov $15,%rax; syscall */
    return memcmp(code, "\x48\xc7\xc0\x0f\0\0\0\x0f", CALL_BYTES) == 0;
}

bool code_starts_thread(const uint8_t code[CALL_BYTES])
{
    /* xor %ebp,%ebp; pop %rdi; call *%r9 */
    return memcmp(code + CALL_BYTES - 6, "\x31\xed\x5f\x41\xff\xd1", 6) == 0;
}
