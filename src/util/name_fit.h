/* Cuts long names to a width, and keeps what tells them apart. All text must be printable. */
#pragma once

#include <glib.h>

/* The columns that a text takes on a terminal. */
size_t text_width(const char *text);

/* Returns the end of the longest start of `text` that fits. */
const char *text_end_within(const char *text, size_t width);

/* Leaves out template arguments, then parameters, then outer scopes, and then the end, until it fits.
 * `mark` stands for each. Free it with g_free. */
char *name_fit(const char *name, size_t width, const char *mark);

/* Replaces each of the names, which it frees with g_free, by one that fits. Names that would then read
 * the same keep the places where they differ. `indents` has what each loses of the width, or is NULL. */
void names_fit(GPtrArray *names, const size_t *indents, size_t width, const char *mark);
