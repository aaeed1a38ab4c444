/* Decodes x86-64 PLT stubs. */
#include "symbols/plt.h"

#include "base/cursor.h"

const unsigned plt_ifunc_relocation = R_X86_64_IRELATIVE;

/* Returns the slot that the stub's `jmp *slot(%rip)` uses, or 0. */
static uint64_t slot_of(const uint8_t *code, uint64_t size, uint64_t address)
{
    /* Before it there may be endbr64, a bnd prefix, or (from mold) a move of the index. */
    static const size_t offsets[] = {0, 1, 4, 5, 6, 10};
    /* The table's first stub pushes a word of the GOT, and belongs to no function. */
    if (memcmp(code, "\xff\x35", 2) == 0)
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        Cursor cursor = cursor_over(code, size);
        cursor_take(&cursor, offsets[i]);
        bool is_jump = cursor_u16(&cursor) == 0x25ff;
        int64_t distance = cursor_int(&cursor, 4);
        if (is_jump && !cursor.failed)
            return address + (uint64_t)(cursor.at - code) + (uint64_t)distance;
    }
    return 0;
}

void plt_decode(const uint8_t *code, size_t size, uint64_t address, GArray *stubs)
{
    /* A bare jump padded by a two-byte nop, or a bnd jump, makes a stub of 8 bytes. */
    uint64_t stub_bytes = memcmp(code + 6, "\x66\x90", 2) == 0 || code[0] == 0xf2 ? 8 : 16;
    for (uint64_t at = 0; at + stub_bytes <= size; at += stub_bytes) {
        PltStub stub = {address + at, stub_bytes, slot_of(code + at, stub_bytes, address + at)};
        if (stub.slot)
            g_array_append_val(stubs, stub);
    }
}
