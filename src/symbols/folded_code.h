/* Tells functions that a compiler or linker has folded into one piece of code from the several names
 * that a library gives one function. */
#pragma once

#include "symbols/symbol_table.h"

/* Given all the symbols of one address, returns the names of the different functions there, with a
 * NULL at the end; or NULL if there is only one. Free the array, but not the names, with g_free. */
const char **folded_names(const CodeSymbol *symbols, size_t count, bool has_full_table);

/* Returns one readable name for them all. It needs the stack that demangling does. */
char *folded_joint_name(const char *const *names);

/* Returns the one of the names that debug information means by `name`, or NULL. */
const char *folded_name_for(const char *const *names, const char *name);
