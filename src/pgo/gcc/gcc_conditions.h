/* gcc's notes have a function's graph, which stays the same when a condition is turned round. Its
 * dump of the graph has the conditions too. */
#pragma once

#include "pgo/gcc/gcov_notes.h"

#define GCC_DUMP_OPTION "-fdump-tree-cfg="

/* Mixes the operators of each function's conditions into its checksum. gcc writes no dump for a unit
 * without functions. */
void notes_add_conditions(GcovNotes *notes, const char *dump_path);
