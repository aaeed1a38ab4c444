/* Packs the values of one column of a chunk, and unpacks them. See docs/format.md. */
#pragma once

#include "base/cursor.h"

#include <glib.h>

/* Appends the column in whichever encoding suits it. `count` is at least 1; `values` is spoiled. */
void column_encode(uint64_t *values, size_t count, GByteArray *out);

/* Reads the next column into `values`, or only steps over it if that is NULL.
 * Returns false if the bytes are malformed or use an unknown encoding. */
bool column_decode(Cursor *cursor, uint64_t *values, size_t count);
