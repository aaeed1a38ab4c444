/* Finds the unit and the function that cover an address, indexing each unit on first use.
 * libdw's own search needs .debug_aranges, which clang leaves out, and walks a unit every time. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

typedef struct DwarfIndex DwarfIndex;

DwarfIndex *dwarf_index_new(Dwarf *dwarf);
void dwarf_index_free(DwarfIndex *index);

/* Gives the unit that holds the address's line table. */
bool dwarf_index_unit(DwarfIndex *index, uint64_t address, Dwarf_Die *unit);

bool dwarf_index_function(DwarfIndex *index, Dwarf_Die *unit, uint64_t address,
                          Dwarf_Die *function);

/* Returns the namespaces and classes around a function that has no linker name, as "a::b::". */
const char *dwarf_index_scope(DwarfIndex *index, Dwarf_Die *function);

/* Returns where an inlined function also has code of its own in the same unit, or 0. */
uint64_t dwarf_index_own_code(DwarfIndex *index, Dwarf_Die *function);

/* Whether any of the debug information that was needed so far could not be read. */
bool dwarf_index_is_damaged(const DwarfIndex *index);
