/* Hides the difference between stored and derived tables. */
#include "query/scan/scan.h"

#include "query/scan/derived.h"

struct Scan {
    RowReader *reader; /* for a stored table */

    const DerivedTable *derived;
    void *state;
    bool has_more;
    RowBuffer produced;
    uint64_t position;

    RowSelector selector;     /* or zeroes */
    const RowBuffer *current; /* for scan_next_row */
    size_t next_row;
};

Scan *scan_open_derived(const DerivedTable *derived, void *state)
{
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){.derived = derived,
                   .state = state,
                   .has_more = true,
                   .produced = row_buffer_for(derived->table)};
    return scan;
}

Scan *scan_open_stored(Recording *recording, const Table *table, uint64_t wanted)
{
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
    if (scan->selector.free)
        scan->selector.free(scan->selector.state);
    row_buffer_clear(&scan->produced);
    g_free(scan);
}

void scan_skip_outside(Scan *scan, TimeRange range)
{
    if (scan->reader)
        row_reader_skip_outside(scan->reader, range);
}

void scan_select(Scan *scan, RowSelector selector)
{
    scan->selector = selector;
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
        if (scan->selector.select)
            rows = scan->selector.select(scan->selector.state, rows);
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
