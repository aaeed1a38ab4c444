/* Tells which function each stub of a procedure linkage table (PLT) jumps to. */
#pragma once

#include "symbols/files/binary.h"

typedef struct PltStub {
    uint64_t address;
    uint64_t size;
    uint64_t slot;
    const char *target; /* the symbol's name, in the Elf's memory; or NULL, and then */
    uint64_t resolver;  /* the address of the ifunc that chooses the target, or 0 */
} PltStub;

/* Returns an array of PltStub. */
GArray *plt_stubs(Elf *elf);

/* Each architecture defines these. plt_decode adds the stubs of a section of at least 8 bytes. */
extern const unsigned plt_ifunc_relocation;
void plt_decode(const uint8_t *code, size_t size, uint64_t address, GArray *stubs);
