/* Where a row lies in time, and how much of it lies in a range. Times count from the start of the
 * recording, and a range does not include its `last`. web/src/data/selection.ts has the same rules. */
#pragma once

#include "format/row_reader.h"

typedef struct Extent {
    uint64_t start;
    uint64_t length; /* 0 for a moment */
} Extent;

/* The columns that give the extents of a table's rows; each may be -1. A sample is a moment. */
typedef struct ExtentColumns {
    int time;
    int length;
    int spread;
    bool ends_at_time;
    uint64_t origin;
} ExtentColumns;

/* Adds them to `wanted`. */
ExtentColumns extent_columns_of(const Recording *recording, const Table *table, uint64_t *wanted);

Extent extent_of_row(const ExtentColumns *columns, const uint64_t *row);
Extent extent_at(const ExtentColumns *columns, const RowBuffer *rows, size_t index);

/* Whether the amounts in a column accrue over their rows' extents, so that a range gets a part. */
bool column_is_spread(const Table *table, int column);

static inline bool extent_meets(Extent extent, TimeRange range)
{
    return extent.start < range.last &&
           (extent.start >= range.first || extent.start + extent.length > range.first);
}

static inline bool extent_is_within(Extent extent, TimeRange range)
{
    return extent.start >= range.first && extent.start + extent.length <= range.last;
}

/* Both take an extent that meets the range. */
Extent extent_clip(Extent extent, TimeRange range);

/* The parts that adjoining ranges get add up to the amount. */
uint64_t extent_part(Extent extent, TimeRange range, uint64_t amount);
