/* What the entries that declare a function say of it. */
#pragma once

#include "symbols/dwarf/unit.h"

typedef struct DwarfFunction {
    DwarfPlace place;     /* of its entry; once it is described, of the one that declares it */
    const char *name;     /* the linker's, or else with its scopes; or NULL */
    DwarfUnit *file_unit; /* by whose table `file` counts, or NULL */
    uint32_t file;
    uint32_t line;
    bool is_described;
    bool lacks_linker_name; /* in a language that has them */
} DwarfFunction;

/* Whether the unit's language has namespaces or classes. */
bool dwarf_has_scopes(const DwarfUnit *unit);

/* Fills in the rest from `place`, once. `user` is a unit that has code of the function. */
void dwarf_describe_function(DwarfFunction *function, const DwarfUnit *user);
