/* Merges the rows of several stored tables by time. The recording may grow meanwhile. */
#pragma once

#include "query/query.h"

/* Set the first two members, and zero the rest. */
typedef struct RowCursor {
    const Table *table;
    const Query *query; /* whose filter chooses the rows; or NULL */
    Scan *scan;
    bool has_row;
    uint64_t row[MAX_COLUMNS];
} RowCursor;

/* `index` is that of the row's cursor. */
typedef void RowTaker(void *context, size_t index, const uint64_t *row);

/* Gives the rows that are older than `end` and have not been given yet. The first cursor wins a
 * tie, and a row that was written late comes late. */
void row_cursors_read(RowCursor *cursors, size_t count, Recording *recording, uint64_t end,
                      RowTaker *take, void *context);

void row_cursors_clear(RowCursor *cursors, size_t count);
