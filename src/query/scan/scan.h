/* Streams any table of a recording, stored or derived. */
#pragma once

#include "format/row_reader.h"

typedef struct Scan Scan;

/* As row_reader_open. A derived table must be given by its own declaration. */
Scan *scan_open(Recording *recording, const Table *table, uint64_t wanted);

/* As scan_open, for a table that is known to be stored. */
Scan *scan_open_stored(Recording *recording, const Table *table, uint64_t wanted);
void scan_close(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_close)

/* Before the first read: lets the scan leave out rows that are outside of the range. */
void scan_skip_outside(Scan *scan, TimeRange range);

typedef struct RowSelector {
    /* Returns those of the rows that pass, perhaps none, valid until the next call. */
    const RowBuffer *(*select)(void *state, const RowBuffer *rows);
    void (*free)(void *state);
    void *state;
} RowSelector;

/* Before the first read: gives only the rows that pass. The scan frees the selector's state. */
void scan_select(Scan *scan, RowSelector selector);

/* Returns the next rows, at least one, valid until the next call; or NULL at the end. */
const RowBuffer *scan_next(Scan *scan);

/* Of a scan with no selector: how many rows of the table lie before those that were given last. */
uint64_t scan_position(const Scan *scan);

/* For small tables: gives one row at a time. Do not mix it with scan_next. */
bool scan_next_row(Scan *scan, uint64_t row[MAX_COLUMNS]);

bool recording_has_table(const Recording *recording, const Table *table);

/* Returns the declarations of all of a recording's tables, the stored ones first. */
GPtrArray *recording_all_tables(const Recording *recording);

/* Likewise, without those that are an analysis, such as the critical path. */
GPtrArray *recording_data_tables(const Recording *recording);
bool table_is_analysis(const Table *table);

/* Adds what the recording lacks for an analysis, as strings to be freed. */
void table_add_caveats(const Table *table, Recording *recording, GPtrArray *caveats);

/* Finds a stored or derived table by its name, with or without "kymo_". Returns NULL if none. */
const Table *recording_find_table(const Recording *recording, const char *name);

uint64_t recording_count_rows(Recording *recording, const Table *table);

/* Returns the index of a column and adds it to `wanted`, or returns -1. */
static inline int scan_want(const Table *table, const char *name, uint64_t *wanted)
{
    int column = name ? table_column(table, name) : -1;
    *wanted |= column < 0 ? 0 : COLUMN_BIT(column);
    return column;
}
