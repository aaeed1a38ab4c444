/* AArch64 register numbers, from Arm's DWARF ABI. Include registers.h instead. */
#pragma once

#include <stdint.h>

enum {
    REGISTER_FP = 29,
    REGISTER_RETURN = 30, /* the link register */
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,
    RED_ZONE_BYTES = 0,
    RULE_FP_BITS = 10, /* GCC saves fp at the bottom of a frame */
    /* After the siginfo, the start of the ucontext and the fault address come x0 to x30, sp, pc. */
    SIGNAL_REGISTERS_OFFSET = 128 + 176 + 8,
};

/* How far below the CFA a compact rule's return address is: beside the saved fp. */
static inline int64_t return_depth(uint64_t fp_depth)
{
    return (int64_t)fp_depth - 8;
}

/* Takes off the bits of pointer authentication. */
static inline uint64_t signal_register_index(uint64_t number)
{
    return number;
}

static inline uint64_t register_of_i386(uint64_t number)
{
    (void)number;
    return REGISTER_COUNT;
}

static inline uint64_t plain_return_address(uint64_t word)
{
    return word & ((1ULL << 48) - 1);
}

/* Stores pc, sp and the registers that calls preserve. Returns a bit for each. */
static inline __attribute__((always_inline)) uint64_t
registers_store(uint64_t *value) // NOLINT(readability-non-const-parameter): the asm writes it
{
    __asm__ volatile("stp x19, x20, [%1, 19*8]\n\t"
                     "stp x21, x22, [%1, 21*8]\n\t"
                     "stp x23, x24, [%1, 23*8]\n\t"
                     "stp x25, x26, [%1, 25*8]\n\t"
                     "stp x27, x28, [%1, 27*8]\n\t"
                     "stp x29, x30, [%1, 29*8]\n\t"
                     "mov x16, sp\n\t"
                     "adr x17, .\n\t"
                     "stp x16, x17, [%1, 31*8]"
                     : "=m"(*(uint64_t(*)[REGISTER_COUNT])value)
                     : "r"(value)
                     : "x16", "x17");
    return (1ULL << REGISTER_COUNT) - (1ULL << 19);
}
