/* Keeps each table's scan open, since one that has run dry goes on when more chunks are indexed. */
#include "query/row_cursor.h"

static void refill(RowCursor *cursor, Recording *recording)
{
    if (!cursor->scan && recording_table(recording, cursor->table->name))
        cursor->scan = cursor->query
                           ? query_scan(cursor->query, recording, cursor->table, ALL_COLUMNS)
                           : scan_open(recording, cursor->table, ALL_COLUMNS);
    if (cursor->scan && !cursor->has_row)
        cursor->has_row = scan_next_row(cursor->scan, cursor->row);
}

void row_cursors_read(RowCursor *cursors, size_t count, Recording *recording, uint64_t end,
                      RowTaker *take, void *context)
{
    for (size_t i = 0; i < count; i++)
        refill(&cursors[i], recording);
    for (;;) {
        RowCursor *earliest = NULL;
        for (RowCursor *cursor = cursors; cursor < cursors + count; cursor++)
            if (cursor->has_row && cursor->row[0] < (earliest ? earliest->row[0] : end))
                earliest = cursor;
        if (!earliest)
            return;
        take(context, (size_t)(earliest - cursors), earliest->row);
        earliest->has_row = scan_next_row(earliest->scan, earliest->row);
    }
}

void row_cursors_clear(RowCursor *cursors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_clear_pointer(&cursors[i].scan, scan_close);
}
