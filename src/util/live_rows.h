/* The rows that have begun and not yet ended, by their ids, which only grow. A reader of the heap holds
 * each live block here, and there may be tens of millions. So the rows that stay long are packed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_LIVE_ROW_WORDS = 5 };

typedef struct LiveRows LiveRows;

/* A row has `words` words, of which the first is its id. */
LiveRows *live_rows_new(size_t words);
void live_rows_free(LiveRows *rows);

/* Returns false, and adds nothing, unless the id is above 0 and above every earlier one. */
bool live_rows_add(LiveRows *rows, const uint64_t *row);

/* Moves a row to `out`. Returns false if there is none of that id. */
bool live_rows_take(LiveRows *rows, uint64_t id, uint64_t *out);

/* Likewise, the row that has the lowest id. */
bool live_rows_take_first(LiveRows *rows, uint64_t *out);
