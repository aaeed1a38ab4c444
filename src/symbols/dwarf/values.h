/* Follows an entry's values to what they stand for, in other sections and files. */
#pragma once

#include "symbols/dwarf/unit.h"

typedef struct CodeRange {
    uint64_t start;
    uint64_t end;
} CodeRange;

/* These return NULL or 0 if the entry lacks the field. Text lasts as long as the store and its files. */
const char *dwarf_text(const DwarfUnit *unit, const DwarfEntry *entry, DwarfField field);
const char *dwarf_text_of(const DwarfUnit *unit, DwarfValue value);
uint64_t dwarf_address(const DwarfUnit *unit, const DwarfEntry *entry, DwarfField field);
DwarfPlace dwarf_reference(DwarfUnit *unit, const DwarfEntry *entry, DwarfField field);

/* Adds the entry's code to an array of CodeRange. */
void dwarf_add_ranges(const DwarfUnit *unit, const DwarfEntry *entry, GArray *ranges);

/* Linkers give the code that they have dropped an address of 0, 1, -2 or -1. */
static inline bool dwarf_is_dropped(const DwarfUnit *unit, uint64_t address)
{
    return address <= 1 || address >= (UINT64_MAX >> (64 - 8 * unit->format.address_bytes)) - 1;
}
