/* Finds a function's call frame information (CFI) in .eh_frame or .debug_frame.
 * Addresses are those of the ELF file. Trusts no byte; allocates nothing; async-signal-safe. */
#pragma once

#include "base/cursor.h"

typedef struct CfiIndexEntry {
    uint64_t start;
    uint64_t entry_offset;
} CfiIndexEntry;

/* A section, and one of two ways to search it. The owner keeps all of the memory alive. */
typedef struct CfiTable {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
    bool is_debug_frame;

    const uint8_t *header_pairs; /* set by cfi_table_use_header */
    uint64_t header_address;
    const CfiIndexEntry *index; /* or: the result of cfi_table_list, sorted by start */
    size_t function_count;
    bool is_i386;
} CfiTable;

/* One function's entry (FDE), with what it takes from its common entry (CIE). */
typedef struct CfiFunction {
    const CfiTable *table;
    uint64_t start;
    uint64_t end;
    Cursor common_instructions;
    Cursor instructions;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool is_signal_frame;
} CfiFunction;

/* Takes the search table of an .eh_frame_hdr, and sets table->address to where it says that
 * .eh_frame is. The caller then sets bytes and size. Returns false if there is no usable table. */
bool cfi_table_use_header(CfiTable *table, const uint8_t *header, size_t size, uint64_t address);

/* Lists the section's functions, unsorted. Returns how many there are, even past `capacity`. */
size_t cfi_table_list(const CfiTable *table, CfiIndexEntry *entries, size_t capacity);

/* Finds the function that covers `address`. */
bool cfi_table_find(const CfiTable *table, uint64_t address, CfiFunction *function);

/* Reads a DW_EH_PE-encoded address at a cursor into the table's bytes. */
uint64_t cfi_table_read_address(const CfiTable *table, Cursor *cursor, uint8_t encoding);
