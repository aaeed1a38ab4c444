/* Sums events by moment, thread, stack and label. When there would be too many sums, the moments
 * become longer, so memory is bounded and no weight is lost. */
#pragma once

#include "util/id_map.h"

#include <glib.h>

/* The columns of a sum. Its measures follow. */
enum { SUM_TICK, SUM_THREAD, SUM_STACK, SUM_LABEL, SUM_SITE, SUM_MEASURES };

enum { FINEST_TICK_NS = 1000 };

typedef struct RowSums {
    GArray *rows;
    uint64_t tick_ns; /* 1 or 5 times a power of ten, so each divides all longer ones */
    size_t max_rows;  /* or twice the sites, if that is more */
    size_t measure_count;
    size_t stretch;  /* the measure, if any, of which the largest is kept in place of the sum */
    IdMap sites;     /* by thread, stack and label */
    IdMap positions; /* by tick and site */
} RowSums;

RowSums row_sums_new(size_t measure_count, size_t stretch, size_t max_rows);
void row_sums_clear(RowSums *sums);

/* `row` has a time in ns in place of the tick, and no site. It is overwritten. */
void row_sums_add(RowSums *sums, uint64_t *row);

/* Puts the rows in the order of their ticks. Add none afterwards. */
void row_sums_sort(RowSums *sums);
