/* Searches x86-64 code for the few instructions that move sp. Bytes are matched without decoding
 * what lies between them, so the result is a lead, which the caller checks against the stack. */
#include "base/page.h"
#include "unwind/frame_shape.h"

enum { MAX_SET_UP_BYTES = 96 };

static bool starts_with(const uint8_t *code, const char *bytes)
{
    return memcmp(code, bytes, strlen(bytes)) == 0;
}

static int64_t load_i32(const uint8_t *code)
{
    int32_t value;
    memcpy(&value, code, sizeof value);
    return value;
}

/* Returns the length of a push of rbx or r12 to r15, or 0. */
static size_t saving_push_length(const uint8_t *code)
{
    if (code[0] == 0x41 && (code[1] & 0xfc) == 0x54)
        return 2;
    return code[0] == 0x53;
}

/* Returns how far an instruction lowers sp by a constant, or 0. */
static uint64_t constant_drop(const uint8_t *code)
{
    if (starts_with(code, "\x48\x83\xec") && code[3] < 0x80)
        return code[3];
    if (starts_with(code, "\x48\x83\xc4\x80")) /* add $-128 is shorter than sub $128 */
        return 128;
    return starts_with(code, "\x48\x81\xec") && load_i32(code + 3) > 0 ? load_i32(code + 3) : 0;
}

/* sub %reg,%rsp, mov %reg,%rsp and and $-N,%rsp; leaving the frame by mov %rbp,%rsp is none. */
static bool moves_sp_at_run_time(const uint8_t *code)
{
    bool is_register_to_sp = (code[0] & 0xfb) == 0x48 && (code[2] & 0xc7) == 0xc4;
    if (is_register_to_sp && (code[1] == 0x29 || code[1] == 0x89))
        return !starts_with(code, "\x48\x89\xec");
    return starts_with(code, "\x48\x83\xe4") || starts_with(code, "\x48\x81\xe4");
}

FrameShape frame_shape_of(const uint8_t *code, size_t size)
{
    enum { LONGEST_PATTERN = 7 };
    FrameShape shape = {0};
    size_t end = size < LONGEST_PATTERN ? 0 : size - LONGEST_PATTERN + 1;
    size_t at = 0;
    while (at < end && code_kind_at(code + at) != CODE_AFTER_PUSH)
        at++;
    shape.has_frame_pointer = at < end;
    at += 3;
    for (size_t length; at < end && (length = saving_push_length(code + at)); at += length)
        shape.saved_bytes += sizeof(uint64_t);
    for (size_t i = at; i < end && i < at + MAX_SET_UP_BYTES && !shape.local_bytes; i++)
        shape.local_bytes = constant_drop(code + i);
    /* -fstack-clash-protection takes a page at a time, in a loop that may not run at all. */
    shape.is_dynamic = shape.local_bytes == PAGE_BYTES;
    shape.local_bytes = shape.is_dynamic ? 0 : shape.local_bytes;
    for (size_t i = 0; i < end && !shape.is_dynamic; i++)
        shape.is_dynamic = moves_sp_at_run_time(code + i);
    return shape;
}

uint64_t code_call_target(const uint8_t code[CALL_BYTES], uint64_t return_address)
{
    if (code[CALL_BYTES - 5] != 0xe8)
        return 0;
    return return_address + (uint64_t)load_i32(code + CALL_BYTES - 4);
}

bool code_is_stub(const uint8_t code[STUB_BYTES])
{
    code += starts_with(code, "\xf3\x0f\x1e\xfa") ? 4 : 0; /* endbr64 */
    code += code[0] == 0xf2;                               /* bnd */
    return starts_with(code, "\xff\x25") || code[0] == 0xe9 || code[0] == 0xeb;
}
