/* Tells which function each stub of a procedure linkage table (PLT) jumps to. */
#pragma once

#include "symbols/binary.h"

typedef struct PltStub {
    uint64_t address;
    uint64_t size;
    const char *target; /* the symbol's name, in the Elf's memory; or NULL, and then */
    uint64_t resolver;  /* the address of the ifunc that chooses the target, or 0 */
} PltStub;

/* Returns an array of PltStub. */
GArray *plt_stubs(Elf *elf);
