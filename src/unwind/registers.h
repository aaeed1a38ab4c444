/* The registers of one frame, by their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
#include "unwind/registers_x86_64.h"
#elif defined(__aarch64__)
#include "unwind/registers_aarch64.h"
#else
#error "kymo has no unwinder for this architecture"
#endif

/* A call leaves its return address in a register, and not on the stack. */
enum { HAS_LINK_REGISTER = REGISTER_RETURN != REGISTER_PC };

#define REGISTER_BIT(number) (1ULL << (number))
#define REGISTERS_ALL (REGISTER_BIT(REGISTER_COUNT) - 1)

typedef struct Registers {
    uint64_t value[REGISTER_COUNT];
    uint64_t known; /* a REGISTER_BIT for each value that holds */
} Registers;

static inline bool registers_get(const Registers *registers, uint64_t number, uint64_t *value)
{
    if (number >= REGISTER_COUNT || !(registers->known & REGISTER_BIT(number)))
        return false;
    *value = registers->value[number];
    return true;
}

/* Fills `registers` with the state of the calling function, for a walk of its own stack.
 * The walk must happen before that function returns. */
#define registers_capture(registers) ((registers)->known = registers_store((registers)->value))
