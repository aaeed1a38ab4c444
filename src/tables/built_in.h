/* kymo's own tables and metrics, by kind of data. */
#pragma once

#include "tables/metric.h"

/* The tables of one kind of data, and their metrics. tables/NAME.c defines one, as NAME_table_set,
 * and built_in.c lists it. */
typedef struct TableSet {
    const Table *const *tables; /* it ends with NULL */
    const Metric *metrics;
    size_t metric_count;
} TableSet;

#define TABLES(...) ((const Table *const[]){__VA_ARGS__, NULL})

/* Each returns all of them, in the order of the list, and then NULL. */
const Table *const *built_in_tables(void);
const Metric *const *built_in_metrics(void);

/* Each returns NULL if there is none of that name. */
const Table *built_in_table(const char *name);
const Metric *built_in_metric(const char *name);

/* Returns the shape of a table that a file declares: that of the built-in table of its name, less
 * the columns that the file lacks. Any other table with a time and a process has spans if it has a
 * `duration`, or else instants, and its rows are named after it. */
RowShape shape_of_stored_table(const Table *table);
