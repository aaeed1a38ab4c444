/* An executable or library that was mapped, with what unwinding needs from it, loaded on demand.
 * For the resolver's own thread; the naming thread uses only `path`, `is_vdso`, `needs_no_lines` and `binary`. */
#pragma once

#include "symbols/symbol_table.h"
#include "unwind/cfi_table.h"

typedef struct CfiSection {
    bool is_loaded;
    CfiTable table;
    GBytes *contents;
    GBytes *header;
} CfiSection;

typedef struct Image {
    uint32_t id;
    char *path;
    bool is_vdso;
    Binary *binary;      /* NULL if the file could not be had */
    int open_error;      /* and then, the errno */
    uint64_t changed_ns; /* the ctime of the file, when it was last found to be this image */
    bool is_used;        /* a stack has passed through it */
    bool has_warned_of_cfi;
    bool is_past;        /* see MapEvent */
    bool is_runtime;     /* kymo's own */
    bool needs_no_lines; /* a provider has said so, as it recognised the image */

    CfiSection eh_frame;
    CfiSection debug_frame;
    bool has_sought_debug_file;
    Binary *debug_file;
    SymbolTable *symbols;
    GArray *function_starts;
    bool has_sought_calls;
    bool describes_calls;
} Image;

void image_free(Image *image);

/* Addresses are those of the ELF file. */
bool image_find_cfi(Image *image, uint64_t address, CfiFunction *function);

/* Returns the CfiIndexEntry of each function in .eh_frame, in no order. */
GArray *image_list_cfi(Image *image);

/* Uses only symbols that are on this machine. Returns NULL if none covers the address. */
const CodeSymbol *image_find_symbol(Image *image, uint64_t address);

/* Returns where the function that covers the address starts, by CFI; or for want of that and of a
 * symbol, by the code itself; or 0. */
uint64_t image_function_start(Image *image, uint64_t address);

/* Whether the code is that of several functions, and debug information may tell their calls apart.
 * A system's files are not asked, since all their symbols would have to be read at once. */
bool image_is_folded_at(Image *image, uint64_t address);

/* Whether the image was built with CFI, and does not merely have some from its start-up code. */
bool image_has_cfi_throughout(Image *image);
