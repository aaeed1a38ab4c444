/* Tells inlined functions apart where debug information has only lines. It then gives each function
 * its last name alone, such as "new" or "{closure#0}", and no place. */
#pragma once

#include "symbols/dwarf/unit_code.h"

typedef struct BareName {
    const char *name;
    const char *file; /* or NULL */
} BareName;

typedef struct BareNames BareNames;

/* Source files that were changed after `built_ns` are not read. */
BareNames *bare_names_new(DwarfStore *store, uint64_t built_ns);
void bare_names_free(BareNames *names);

static inline bool dwarf_function_is_bare(const DwarfFunction *function)
{
    return function->name && !function->file_unit && !function->line;
}

/* For an inlined body whose function is bare. */
BareName bare_names_find(BareNames *names, UnitCode *code, const CodeBody *body);
