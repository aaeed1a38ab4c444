/* The labels that a program has put on addresses, over time. */
#pragma once

#include "query/filter/term.h"

/* Returns the label that the address had in that process at that time, or NULL. The text lives as
 * long as the recording. */
const char *recording_label(Recording *recording, uint64_t process, uint64_t address,
                            uint64_t time);

/* label(ADDRESS) */
Term *term_compile_label(Program *program, const Expr *call);
