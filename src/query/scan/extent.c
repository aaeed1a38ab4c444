/* Reads extents through a table's shape. */
#include "query/scan/extent.h"

#include "query/scan/scan.h"

static bool has_extents(const Table *table)
{
    return table->shape.length && table->shape.kind != ROWS_SAMPLES && table_has_time(table);
}

ExtentColumns extent_columns_of(const Recording *recording, const Table *table, uint64_t *wanted)
{
    ExtentColumns columns = {table_has_time(table) ? 0 : -1, -1, -1, table->shape.ends_at_time,
                             recording_start(recording)};
    *wanted |= columns.time < 0 ? 0 : COLUMN_BIT(0);
    if (has_extents(table)) {
        columns.length = scan_want(table, table->shape.length, wanted);
        columns.spread = scan_want(table, table->shape.spread, wanted);
    }
    return columns;
}

static Extent extent_of(const ExtentColumns *columns, uint64_t time, uint64_t length,
                        uint64_t spread)
{
    time = MIN(time - MIN(time, columns->origin), (uint64_t)INT64_MAX);
    length = MIN(MAX(length, spread), columns->ends_at_time ? time : (uint64_t)INT64_MAX);
    return (Extent){time - (columns->ends_at_time ? length : 0), length};
}

Extent extent_of_row(const ExtentColumns *columns, const uint64_t *row)
{
    return extent_of(columns, columns->time < 0 ? 0 : row[0],
                     columns->length < 0 ? 0 : row[columns->length],
                     columns->spread < 0 ? 0 : row[columns->spread]);
}

Extent extent_at(const ExtentColumns *columns, const RowBuffer *rows, size_t index)
{
    return extent_of(columns, columns->time < 0 ? 0 : rows->columns[0][index],
                     columns->length < 0 ? 0 : rows->columns[columns->length][index],
                     columns->spread < 0 ? 0 : rows->columns[columns->spread][index]);
}

bool column_is_spread(const Table *table, int column)
{
    return column >= 0 && has_extents(table) &&
           (table->columns[column].type == COLUMN_DURATION || table->shape.ends_at_time);
}

Extent extent_clip(Extent extent, TimeRange range)
{
    uint64_t start = MAX(extent.start, range.first);
    return (Extent){start, MIN(extent.start + extent.length, range.last) - start};
}

/* It is worked out in doubles, so that the page gets the very same figure. */
static uint64_t part_before(uint64_t offset, uint64_t length, uint64_t amount)
{
    if (offset == length || amount == length)
        return offset == length ? amount : offset;
    double part = (double)amount * ((double)offset / (double)length);
    return part < (double)amount ? (uint64_t)part : amount;
}

uint64_t extent_part(Extent extent, TimeRange range, uint64_t amount)
{
    if (extent_is_within(extent, range))
        return amount;
    Extent inside = extent_clip(extent, range);
    uint64_t offset = inside.start - extent.start;
    return part_before(offset + inside.length, extent.length, amount) -
           part_before(offset, extent.length, amount);
}
