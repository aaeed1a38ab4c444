/* Decodes AArch64 PLT stubs: adrp x16, PAGE and ldr x17, [x16, OFFSET] name the slot. */
#include "base/instruction_aarch64.h"
#include "symbols/plt.h"

#define PUSH_OF_FIRST_STUB 0xa9bf7bf0U /* that stub belongs to no function */
#define BRANCH_TO_X17 0xd61f0220U

enum { WORD_BYTES = 4 };

const unsigned plt_ifunc_relocation = R_AARCH64_IRELATIVE;

static uint64_t slot_of(uint32_t adrp, uint32_t ldr, uint64_t address)
{
    uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    return (address & ~0xfffULL) + (uint64_t)((int64_t)(int32_t)(pages << 11) * 2) +
           (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

void plt_decode(const uint8_t *code, size_t size, uint64_t address, GArray *stubs)
{
    for (size_t at = 0; at + 2 * WORD_BYTES <= size; at += WORD_BYTES) {
        uint32_t before = at ? instruction_at(code + at - WORD_BYTES) : 0;
        uint32_t adrp = instruction_at(code + at);
        uint32_t ldr = instruction_at(code + at + WORD_BYTES);
        if (!loads_stub_page(adrp) || (ldr & 0xffc003ff) != 0xf9400211 ||
            before == PUSH_OF_FIRST_STUB)
            continue;
        size_t first = at - (before == LANDING_PAD ? WORD_BYTES : 0);
        uint64_t slot = slot_of(adrp, ldr, address + at);
        while (at + 2 * WORD_BYTES <= size && instruction_at(code + at) != BRANCH_TO_X17)
            at += WORD_BYTES;
        PltStub stub = {address + first, at + WORD_BYTES - first, slot};
        g_array_append_val(stubs, stub);
    }
}
