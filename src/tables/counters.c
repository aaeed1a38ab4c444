/* Declares the table of a counter. */
#include "tables/counters.h"

static const EnumState data_sources[] = {
    [SOURCE_UNKNOWN] = {"unknown", "The counter does not say"},
    [SOURCE_L1] = {"l1", "The first-level cache"},
    [SOURCE_FILL_BUFFER] = {"fill_buffer", "A line that was already on its way"},
    [SOURCE_L2] = {"l2", "The second-level cache"},
    [SOURCE_L3] = {"l3", "The third-level cache"},
    [SOURCE_MEMORY] = {"memory", "This node's memory"},
    [SOURCE_REMOTE_CACHE] = {"remote_cache", "Another node's cache"},
    [SOURCE_REMOTE_MEMORY] = {"remote_memory", "Another node's memory"},
    [SOURCE_OTHER] = {"other", "Anywhere else, or somewhere past a cache that missed"},
};

static const Column counter_columns[] = {
    [COUNTER_TIME] = {"time", COLUMN_TIME, "ns", "When the sample was taken"},
    [COUNTER_PROCESS] = {"process", COLUMN_U32, "", "Id of the process, or 0"},
    [COUNTER_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread, or 0"},
    [COUNTER_STACK] = {"stack", COLUMN_STACK, "", "What was running"},
    [COUNTER_WEIGHT] = {"weight", COLUMN_U64, "", "How much of the count the row stands for"},
    [COUNTER_ADDRESS] = {"address", COLUMN_ADDRESS, "", "The data that was accessed, or 0"},
    [COUNTER_LATENCY] = {"latency", COLUMN_U32, "", "Cycles that the access took, or 0"},
    [COUNTER_SOURCE] = {"source", COLUMN_ENUM, "", "Where the data came from",
                        WITH_COUNT(data_sources)},
};

const RowShape counter_shape = {ROWS_SAMPLES};

void counter_table_init(CounterTable *table, const char *counter, const char *unit)
{
    memcpy(table->columns, counter_columns, sizeof counter_columns);
    table->columns[COUNTER_WEIGHT].unit = unit;
    table->table = (Table){g_strconcat(COUNTER_TABLE_PREFIX, counter, NULL),
                           g_strconcat("Count of ", counter, NULL), WITH_COUNT(table->columns),
                           .shape = counter_shape};
}

void counter_table_clear(CounterTable *table)
{
    g_free((char *)table->table.name);
    g_free((char *)table->table.doc);
}

const char *counter_of_table(const Table *table)
{
    return g_str_has_prefix(table->name, COUNTER_TABLE_PREFIX)
               ? table->name + strlen(COUNTER_TABLE_PREFIX)
               : NULL;
}
