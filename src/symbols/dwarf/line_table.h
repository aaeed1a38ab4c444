/* A unit's source files, and the line of each of its addresses. They are read on first use. */
#pragma once

#include "symbols/dwarf/unit.h"

typedef struct LineTable LineTable;

typedef struct SourceLine {
    const char *file; /* or NULL */
    uint32_t line;
} SourceLine;

void line_table_free(LineTable *table);

/* Returns a name as a tidy path, which is absolute if the unit's folder is. NULL stays NULL. */
const char *dwarf_full_path(const DwarfUnit *unit, const char *name);

/* Returns the path of the file that entries know by this number, or NULL. */
const char *dwarf_file_path(DwarfUnit *unit, uint64_t number);

/* Functions that the linker has folded into one keep a sequence of lines each. Of those, this takes
 * the one that starts nearest to `declared_line`. */
SourceLine dwarf_line_at(DwarfUnit *unit, uint64_t address, uint32_t declared_line);
