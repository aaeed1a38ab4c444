/* Sums events by moment, thread, stack and label. When there would be too many sums, the moments
 * become longer, so memory is bounded and no weight is lost. A span that reaches past its moment keeps a
 * row of its own, so a range of whole moments can be cut out exactly. */
#pragma once

#include "page/payload.h"
#include "query/scan/extent.h"
#include "util/id_map.h"

/* The columns of a sum. Its measures follow. A span with a row of its own has a length, and begins at its
 * offset into its tick. */
enum { SUM_TICK, SUM_THREAD, SUM_STACK, SUM_LABEL, SUM_OFFSET, SUM_LENGTH, SUM_SITE, SUM_MEASURES };

enum { FINEST_TICK_NS = 1000 };

typedef struct RowSums {
    size_t measure_count;
    uint32_t peaks;   /* a bit for each measure of which the largest is kept in place of the sum */
    TimeRange bounds; /* a span that is not within these always keeps its row */
    size_t max_rows;  /* or twice the rows that can never be merged, if that is more */
    /* 1 or 5 times a power of ten, so each divides all longer ones. While it is 1, no rows are merged. */
    uint64_t tick_ns;

    GArray *rows;
    size_t unbounded_count;
    IdMap sites;     /* by thread, stack and label */
    IdMap positions; /* by tick and site */
} RowSums;

/* Set the first five members, and zero the rest. */
void row_sums_start(RowSums *sums);
void row_sums_clear(RowSums *sums);

/* `row` has only its thread, stack, label and measures. It is overwritten. */
void row_sums_add(RowSums *sums, Extent extent, uint64_t *row);

/* Puts the rows in the order of their ticks, and returns them as the page has them. Add none afterwards.
 * `spread` has a bit for each measure that accrues over its row's length. */
json_t *row_sums_pack(RowSums *sums, Payload *payload, uint32_t spread);
