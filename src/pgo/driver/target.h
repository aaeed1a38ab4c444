/* Which of a compiler's targets the counting library can be linked for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Fails unless the triple, as clang or gcc spells it, is Linux with glibc on kymo's own architecture.
 * NULL stands for a compiler that names no target. */
bool target_check(const char *triple, GError **error);
