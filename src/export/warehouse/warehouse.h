/* A recording as tables that can stand beside those of any other: each row says which recording it
 * is of, and stacks and frames are known by hashes of their content. */
#pragma once

#include "query/query.h"

/* Text for a string or an enum; else bits. Times count from the recording's start, and, like the ids
 * of stacks, are signed. */
typedef union SinkValue {
    uint64_t bits;
    const char *text;
} SinkValue;

enum { MAX_SINK_COLUMNS = MAX_COLUMNS + 2 };

/* The very pointer marks a column of microseconds since 1970. */
extern const char timestamp_unit[];

extern const Table recordings_table;

typedef struct Sink Sink;

/* Once `error` is set, it is given little more, and need do nothing with that. */
struct Sink {
    /* Where `key_columns` is not 0, rows that agree in so many columns are the same row, which other
     * recordings may have too. The table lives until `end`, and a row's text until it returns. */
    void (*begin)(Sink *sink, const Table *table, size_t key_columns);
    void (*add)(Sink *sink, const SinkValue *row);
    void (*end)(Sink *sink);
    /* Its place tells a row's date and host, and each row with a time gets a timestamp too. */
    bool is_partitioned;
    GError *error;
};

typedef struct Warehouse {
    const Query *query;
    const GPtrArray *tables; /* the full names of the tables that are wanted; NULL for all */
    char *selection;         /* the options that decide which rows go in, as text */
} Warehouse;

/* Fails if the filter fits nothing. Free `selection` with g_free. */
bool warehouse_init(Warehouse *warehouse, const Query *query, const GPtrArray *tables,
                    GError **error);

uint64_t warehouse_key(const Recording *recording);

/* Returns the recording's id in hex. Free it with g_free. */
char *warehouse_uuid(const Recording *recording);

/* Fails because `path` has the recording already, with other rows than it would get now. */
bool warehouse_fail_selection(const Recording *recording, const char *path, GError **error);

/* Gives the sink every table, with recordings_table last, and then frees what the recording had
 * loaded. Fails with the sink's error, or the filter's. */
bool warehouse_pour(const Warehouse *warehouse, Recording *recording, Sink *sink, GError **error);
