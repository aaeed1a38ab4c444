/* The table of functions that Go's runtime needs, and that stripping therefore leaves. It has names,
 * lines, inlined calls and the sizes of frames. Addresses are those of the file. */
#pragma once

#include "base/cursor.h"
#include "symbols/files/binary.h"
#include "symbols/files/source_place.h"

typedef struct GoTable GoTable;

/* Its text lives as long as the table. */
typedef struct GoFunction {
    uint64_t start;
    uint64_t end;
    const char *name;
    bool is_outermost; /* these two are told from Go 1.17 on */
    bool writes_sp;

    uint32_t frame_sizes; /* this and the rest are private */
    uint32_t files;
    uint32_t lines;
    uint32_t first_file;
    Cursor tables;
    Cursor data;
} GoFunction;

bool binary_is_go(const Binary *binary);

/* Returns NULL unless the binary has the table of Go 1.16 or later, for 64 bits. The binary must
 * outlive the table. */
GoTable *go_table_open(const Binary *binary);
void go_table_close(GoTable *table);

size_t go_table_count(const GoTable *table);

/* Both return false for code that is not Go's, such as C that Go's own linker has linked. */
bool go_table_get(const GoTable *table, size_t index, GoFunction *function);
bool go_table_find(const GoTable *table, uint64_t address, GoFunction *function);

/* Returns the source file in which the function starts, or NULL. */
const char *go_table_file(const GoTable *table, const GoFunction *function);

/* Returns how far sp is below where it was at the function's entry, or -1 past its code. */
int32_t go_table_frame_bytes(const GoTable *table, const GoFunction *function, uint64_t address);

/* Gives the function at the address, then each call inlined there. Returns how many; 0 if the
 * address is not Go's. */
size_t go_table_lookup(GoTable *table, uint64_t address, SourcePlace places[MAX_INLINE_DEPTH]);

/* Whether a lookup has met inlined calls that it could not read. */
bool go_table_lacks_inlining(const GoTable *table);
