/* Hides the difference between stored and derived tables. */
#include "query/scan.h"

#include "query/derived.h"
#include "query/filter/filter.h"

struct Scan {
    RowReader *reader; /* for a stored table */

    const DerivedTable *derived;
    void *state;
    bool has_more;
    RowBuffer produced;
    uint64_t position;

    RowFilter *filter;        /* or NULL */
    const RowBuffer *current; /* for scan_next_row */
    size_t next_row;
};

static const DerivedTable *find_derived(const Table *table)
{
    for (const DerivedTable *const *derived = all_derived_tables; *derived; derived++)
        if ((*derived)->table == table)
            return *derived;
    return NULL;
}

Scan *scan_adopt(const DerivedTable *derived, void *state)
{
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){.derived = derived,
                   .state = state,
                   .has_more = true,
                   .produced = row_buffer_for(derived->table)};
    return scan;
}

Scan *scan_open(Recording *recording, const Table *table, uint64_t wanted)
{
    const DerivedTable *derived = find_derived(table);
    if (derived)
        return scan_adopt(derived, derived->open(derived, recording));
    Scan *scan = g_new0(Scan, 1);
    scan->reader = row_reader_open(recording, table, wanted);
    return scan;
}

void scan_close(Scan *scan)
{
    if (scan->derived)
        scan->derived->close(scan->state);
    else
        row_reader_close(scan->reader);
    g_clear_pointer(&scan->filter, row_filter_free);
    row_buffer_clear(&scan->produced);
    g_free(scan);
}

void scan_skip_outside(Scan *scan, TimeRange range)
{
    if (scan->reader)
        row_reader_skip_outside(scan->reader, range);
}

void scan_filter(Scan *scan, RowFilter *filter)
{
    scan->filter = filter;
    scan_skip_outside(scan, row_filter_time_range(filter));
}

static const RowBuffer *next_unfiltered(Scan *scan)
{
    if (!scan->derived)
        return row_reader_next(scan->reader);
    scan->position += scan->produced.count;
    scan->produced.count = 0;
    while (scan->has_more && !scan->produced.count)
        scan->has_more = scan->derived->produce(scan->state, &scan->produced);
    return scan->produced.count ? &scan->produced : NULL;
}

const RowBuffer *scan_next(Scan *scan)
{
    for (const RowBuffer *rows; (rows = next_unfiltered(scan));) {
        rows = scan->filter ? row_filter_apply(scan->filter, rows) : rows;
        if (rows->count)
            return rows;
    }
    return NULL;
}

uint64_t scan_position(const Scan *scan)
{
    return scan->derived ? scan->position : row_reader_position(scan->reader);
}

bool scan_next_row(Scan *scan, uint64_t row[MAX_COLUMNS])
{
    if (!scan->current || scan->next_row == scan->current->count) {
        scan->current = scan_next(scan);
        scan->next_row = 0;
    }
    if (scan->current)
        row_buffer_get(scan->current, scan->next_row++, row);
    return scan->current;
}

bool recording_has_table(const Recording *recording, const Table *table)
{
    const DerivedTable *derived = find_derived(table);
    return recording_table(recording, derived ? derived->source->name : table->name);
}

GPtrArray *recording_all_tables(const Recording *recording)
{
    GPtrArray *tables = g_ptr_array_new();
    for (guint i = 0; i < recording->tables->len; i++)
        g_ptr_array_add(tables, ((const StoredTable *)recording->tables->pdata[i])->table);
    for (const DerivedTable *const *derived = all_derived_tables; *derived; derived++)
        if (recording_has_table(recording, (*derived)->table))
            g_ptr_array_add(tables, (void *)(*derived)->table);
    return tables;
}

const Table *recording_find_table(const Recording *recording, const char *name)
{
    g_autoptr(GPtrArray) tables = recording_all_tables(recording);
    g_autofree char *prefixed = g_strconcat(BUILT_IN_PREFIX, name, NULL);
    const Table *found = NULL;
    for (guint i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        if (g_str_equal(table->name, name))
            return table;
        if (g_str_equal(table->name, prefixed))
            found = table;
    }
    return found;
}

uint64_t recording_count_rows(Recording *recording, const Table *table)
{
    if (!find_derived(table)) {
        const StoredTable *stored = recording_table(recording, table->name);
        return stored ? stored->row_count : 0;
    }
    uint64_t count = 0;
    g_autoptr(Scan) scan = scan_open(recording, table, 0);
    for (const RowBuffer *rows; (rows = scan_next(scan));)
        count += rows->count;
    return count;
}
