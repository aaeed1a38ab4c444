/* Finds the units that -gsplit-dwarf leaves out of a binary, in its .dwp package or in .dwo files. */
#pragma once

#include "symbols/dwarf/unit.h"

typedef struct SplitUnits SplitUnits;

/* The files are sought beside both of the paths: the binary's, and that of its debug file. */
SplitUnits *split_units_new(DwarfStore *store, const char *binary_path, const char *debug_path);
void split_units_free(SplitUnits *splits);

/* Returns NULL if there is none of this very build. The result lives as long as `splits`. */
DwarfUnit *split_units_find(SplitUnits *splits, DwarfUnit *skeleton);

/* Whether a file in use was written over. */
bool split_units_have_changed(const SplitUnits *splits, const DwarfUnit *unit);
