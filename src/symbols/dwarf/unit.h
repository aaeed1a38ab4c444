/* The files that hold one binary's DWARF, and their units. One thread at a time. */
#pragma once

#include "symbols/dwarf/entry.h"
#include "symbols/dwarf/section.h"

typedef enum DwarfPart {
    PART_INFO,
    PART_ABBREVIATIONS,
    PART_LINES,
    PART_STRINGS,
    PART_LINE_STRINGS,
    PART_STRING_OFFSETS,
    PART_ADDRESSES,
    PART_RANGES,
    PART_RANGE_LISTS,
    PART_PACKAGE_INDEX,
    PART_COUNT,
} DwarfPart;

/* What all the files of one binary have in common. */
typedef struct DwarfStore {
    bool spares_memory;
    bool is_damaged;
    bool lacks_shared_file; /* and something in it was needed */
    GStringChunk *text;
    GQueue loaded_units; /* the last to be used comes last */
    size_t loaded_bytes;
} DwarfStore;

typedef struct DwarfFile {
    DwarfStore *store;
    DebugSection *parts[PART_COUNT];
    GPtrArray *units;         /* in order; NULL until they are listed */
    struct DwarfFile *shared; /* dwz's, or NULL */
    Abbreviations *last_abbreviations;
    uint64_t last_abbreviations_key;
    uint64_t last_root_table; /* the offset of the abbreviations of the last unit that was listed */
} DwarfFile;

typedef struct DwarfUnit {
    DwarfFile *file;
    uint64_t offset;
    uint64_t size;
    DwarfFormat format;
    uint8_t header_bytes;
    uint64_t abbreviations_offset;
    uint64_t split_id;
    struct DwarfUnit *skeleton; /* of a split unit, which has its lines and addresses */

    /* From its first entry. Any text may be NULL. */
    bool has_read_root;
    bool has_lines;
    uint16_t language;
    const char *name;
    const char *folder;
    const char *split_name;
    uint64_t base_address;
    uint64_t lines_offset;
    uint64_t strings_base;
    uint64_t addresses_base;
    uint64_t ranges_base;
    uint64_t split_ranges_base;
    uint64_t range_lists_start; /* of its own part of a package's section */

    /* While it is loaded. */
    GList link;
    GBytes *bytes;
    Abbreviations *abbreviations;
    GArray *scopes; /* see function_name.c */

    struct LineTable *lines; /* see line_table.c */
} DwarfUnit;

/* Where an entry is. The offset counts from the unit's start. */
typedef struct DwarfPlace {
    DwarfUnit *unit;
    uint64_t offset;
} DwarfPlace;

/* Lets go of the units that were used longest ago. It ends the life of all cursors and entries. */
void dwarf_store_trim(DwarfStore *store);

/* A split file is a .dwo or a .dwp. The binary must outlive the result. */
DwarfFile *dwarf_file_open(DwarfStore *store, const Binary *binary, bool is_split);
void dwarf_file_close(DwarfFile *file);
bool dwarf_file_has_failed(const DwarfFile *file);

/* Lists the units, once. `visit`, unless NULL, gets each with its first entry. */
typedef void DwarfUnitVisitor(void *context, DwarfUnit *unit, const DwarfEntry *root);
void dwarf_file_list(DwarfFile *file, DwarfUnitVisitor *visit, void *context);

/* Reads only the header at an offset. Returns NULL if it is damaged. The caller owns the unit. */
DwarfUnit *dwarf_unit_new(DwarfFile *file, uint64_t offset);
void dwarf_unit_free(DwarfUnit *unit);

/* Loads the unit, and returns its entries from an offset in it; or all of them, for 0. */
Cursor dwarf_unit_entries(DwarfUnit *unit, uint64_t offset);

static inline uint64_t dwarf_unit_offset_of(const DwarfUnit *unit, const Cursor *entries)
{
    return g_bytes_get_size(unit->bytes) - cursor_left(entries);
}

/* Returns false, and notes the damage, if it cannot be read. */
bool dwarf_unit_read(DwarfUnit *unit, Cursor *entries, DwarfEntry *entry);
