/* The tables of counters: one for each that was recorded, all with the same columns. */
#pragma once

#include "tables/schema.h"

#define COUNTER_TABLE_PREFIX BUILT_IN_PREFIX "counter_"

typedef enum DataSource {
    SOURCE_UNKNOWN,
    SOURCE_L1,
    SOURCE_FILL_BUFFER,
    SOURCE_L2,
    SOURCE_L3,
    SOURCE_MEMORY,
    SOURCE_REMOTE_CACHE,
    SOURCE_REMOTE_MEMORY,
    SOURCE_OTHER,
} DataSource;

enum {
    COUNTER_TIME,
    COUNTER_PROCESS,
    COUNTER_THREAD,
    COUNTER_STACK,
    COUNTER_WEIGHT,
    COUNTER_ADDRESS,
    COUNTER_LATENCY,
    COUNTER_SOURCE,
    COUNTER_COLUMN_COUNT,
};

extern const RowShape counter_shape;

/* It must stay where it is, since the table points into it. */
typedef struct CounterTable {
    Table table;
    Column columns[COUNTER_COLUMN_COUNT];
} CounterTable;

/* `unit` is that of the weight, and must outlive the table. */
void counter_table_init(CounterTable *table, const char *counter, const char *unit);
void counter_table_clear(CounterTable *table);

/* Returns the name of the counter that a table is of, or NULL. */
const char *counter_of_table(const Table *table);
