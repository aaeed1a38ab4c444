/* Decodes DWARF's entries (DWARF 5, 7.5), keeping only the attributes that name code. */
#pragma once

#include "base/cursor.h"

#include <glib.h>

enum { FORM_ADDRESS_WITH_OFFSET = 0x2001 }; /* DW_FORM_LLVM_addrx_offset */

/* What the size of a value depends on. */
typedef struct DwarfFormat {
    uint8_t version;
    uint8_t offset_bytes;
    uint8_t address_bytes;
} DwarfFormat;

typedef enum DwarfField {
    FIELD_NAME,
    FIELD_LINKER_NAME,
    FIELD_ORIGIN, /* an entry that says more of the same function */
    FIELD_CALLEE,
    FIELD_LOW_PC,
    FIELD_HIGH_PC,
    FIELD_RANGES,
    FIELD_FILE, /* of a declaration, or of an inlined call */
    FIELD_LINE,
    FIELD_COLUMN,
    FIELD_LANGUAGE, /* this and the rest are a unit's */
    FIELD_FOLDER,
    FIELD_LINE_TABLE,
    FIELD_STRINGS_BASE,
    FIELD_ADDRESSES_BASE,
    FIELD_RANGES_BASE,
    FIELD_SPLIT_RANGES_BASE,
    FIELD_SPLIT_NAME,
    FIELD_SPLIT_ID,
    FIELD_COUNT,
} DwarfField;

typedef struct DwarfValue {
    uint32_t form;
    uint64_t number; /* for DW_FORM_string, where the text is in memory */
} DwarfValue;

typedef struct DwarfEntry {
    uint32_t tag; /* 0 at the end of a list of children */
    bool has_children;
    uint32_t fields; /* a bit for each value that is set */
    DwarfValue values[FIELD_COUNT];
} DwarfEntry;

static inline bool dwarf_entry_has(const DwarfEntry *entry, DwarfField field)
{
    return entry->fields >> field & 1;
}

/* Returns 0 if the entry lacks it. */
static inline uint64_t dwarf_entry_number(const DwarfEntry *entry, DwarfField field)
{
    return dwarf_entry_has(entry, field) ? entry->values[field].number : 0;
}

/* A unit's table of the layouts of its entries. A reference-counted box. */
typedef struct Abbreviations Abbreviations;

/* `only_code` is that of the one layout which is needed, or 0 for all. */
Abbreviations *abbreviations_read(Cursor table, DwarfFormat format, uint64_t only_code);
void abbreviations_unref(Abbreviations *abbreviations);

/* Reads the length that begins a unit or a table, and sets `format->offset_bytes` by it. */
uint64_t dwarf_read_length(Cursor *cursor, DwarfFormat *format);

DwarfValue dwarf_read_value(Cursor *cursor, DwarfFormat format, uint64_t form);

/* Returns false if the entry is damaged. An entry of a kind that names no code gets no fields. */
bool dwarf_read_entry(Cursor *cursor, const Abbreviations *abbreviations, DwarfEntry *entry);
