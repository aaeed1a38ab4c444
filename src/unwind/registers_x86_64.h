/* x86-64 register numbers, from the System V ABI. Include registers.h instead. */
#pragma once

#include <stdint.h>

enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_RETURN = REGISTER_PC, /* the column of the return address */
    REGISTER_COUNT = 17,
    RED_ZONE_BYTES = 128,
    RULE_FP_BITS = 6,
    SIGNAL_REGISTERS_OFFSET = 40, /* in a ucontext_t */
};

/* Where a register is among those of a signal frame. */
static inline uint64_t signal_register_index(uint64_t number)
{
    static const uint8_t first[] = {13, 12, 14, 11, 9, 8, 10, 15};
    return number < sizeof first ? first[number] : number == REGISTER_PC ? 16 : number - 8;
}

/* Gives the number of the register of which an i386 one is the lower half, or REGISTER_COUNT. */
static inline uint64_t register_of_i386(uint64_t number)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, REGISTER_SP, REGISTER_FP, 4, 5, REGISTER_PC};
    return number < sizeof numbers ? numbers[number] : REGISTER_COUNT;
}

/* How far below the CFA a compact rule's return address is. */
static inline int64_t return_depth(uint64_t fp_depth)
{
    (void)fp_depth;
    return 8;
}

static inline uint64_t plain_return_address(uint64_t word)
{
    return word;
}

/* Stores pc, sp and the registers that calls preserve. Returns a bit for each. */
static inline __attribute__((always_inline)) uint64_t
registers_store(uint64_t *value) // NOLINT(readability-non-const-parameter): the asm writes it
{
    __asm__ volatile("mov %%rbx, 3*8(%1)\n\t"
                     "mov %%rbp, 6*8(%1)\n\t"
                     "mov %%rsp, 7*8(%1)\n\t"
                     "mov %%r12, 12*8(%1)\n\t"
                     "mov %%r13, 13*8(%1)\n\t"
                     "mov %%r14, 14*8(%1)\n\t"
                     "mov %%r15, 15*8(%1)\n\t"
                     "lea 0(%%rip), %%rax\n\t"
                     "mov %%rax, 16*8(%1)"
                     : "=m"(*(uint64_t(*)[REGISTER_COUNT])value)
                     : "r"(value)
                     : "rax");
    return 1 << 3 | 1 << REGISTER_FP | 1 << REGISTER_SP | 0xf << 12 | 1 << REGISTER_PC;
}
