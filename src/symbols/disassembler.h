/* Lists the instructions of a binary's functions, each with its source line. For the main thread. */
#pragma once

#include "symbols/symbolizer.h"

/* No text is NULL. */
typedef struct CodeLine {
    const char *function;
    const char *file;
    uint32_t line;
} CodeLine;

/* Its text lives as long as the disassembler. */
typedef struct Instruction {
    uint64_t address;
    uint32_t size;
    const char *text;
    CodeLine inner; /* in the innermost function that is inlined there */
    CodeLine outer; /* in the real function */
} Instruction;

typedef struct Disassembler Disassembler;

/* Opens the file at `path` if it is the build that was recorded: by its build id, or for want of
 * one by its size and time. Otherwise sets `problem` to words that can follow the path. */
Disassembler *disassembler_open(const char *path, const char *build_id, uint64_t size,
                                uint64_t modified_ns, const char **problem);
void disassembler_close(Disassembler *disassembler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Disassembler, disassembler_close)

Symbolizer *disassembler_symbolizer(const Disassembler *disassembler);

/* Returns the array of Instruction of the function at `address`, perhaps empty. If no symbol covers
 * the address, it lists from `start` through `last`. An instruction that Capstone does not know is
 * "[not decoded]"; where even its length is unknown, that entry covers the rest. */
GArray *disassembler_list(Disassembler *disassembler, uint64_t address, uint64_t start,
                          uint64_t last);

/* Returns the instruction that covers the address, or NULL. */
const Instruction *listing_find(const GArray *listing, uint64_t address);
