/* The rows that still hold at some point of a run, such as its settings and its live threads.
 * A file that starts at that point starts with them. */
#pragma once

#include "format/batch.h"

typedef struct Standing Standing;

Standing *standing_new(void);
void standing_free(Standing *standing);

/* Whether rows of this table can hold past their time. */
bool table_is_standing(const Table *table);

/* Takes the rows of a standing table, and leaves them as they are. */
void standing_take(Standing *standing, const Batch *batch);

/* Forgets what has ended. Call it when all rows up to `time` have been taken. */
void standing_move_to(Standing *standing, uint64_t time);

/* Gives every row, with `time` as its time. */
void standing_repeat(const Standing *standing, uint64_t time,
                     void (*take)(void *context, const Batch *batch), void *context);
