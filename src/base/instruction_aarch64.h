/* Reads AArch64 instructions, and knows those that more than one layer looks for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LANDING_PAD 0xd503245fU /* bti c */

enum { OPCODE_BRANCH = 0x05, OPCODE_BRANCH_AND_LINK = 0x25 }; /* the top six bits */

static inline uint32_t instruction_at(const uint8_t *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    return word;
}

/* adrp x16, with which a PLT stub starts. */
static inline bool loads_stub_page(uint32_t word)
{
    return (word & 0x9f00001f) == 0x90000010;
}
