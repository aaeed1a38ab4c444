/* The rows that still hold at some point of a run, such as its settings and its live threads.
 * A file that starts at that point starts with them. */
#pragma once

#include "format/batch.h"

typedef struct CarriedRows CarriedRows;

CarriedRows *carried_rows_new(void);
void carried_rows_free(CarriedRows *carried);

/* Whether rows of this table can hold past their time. */
bool table_is_standing(const Table *table);

/* Takes the rows of a lasting table, and leaves them as they are. */
void carried_rows_take(CarriedRows *carried, const Batch *batch);

/* Forgets what has ended. Call it when all rows up to `time` have been taken. */
void carried_rows_move_to(CarriedRows *carried, uint64_t time);

/* Gives every row, with `time` as its time. */
void carried_rows_repeat(const CarriedRows *carried, uint64_t time,
                         void (*take)(void *context, const Batch *batch), void *context);
