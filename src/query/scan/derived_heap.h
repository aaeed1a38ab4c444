/* Blocks, the peak, the heap's size and mappings, derived from the events of the heap. */
#pragma once

#include "query/scan/derived.h"
#include "tables/heap_blocks.h"

extern const DerivedTable derived_heap_blocks;
extern const DerivedTable derived_heap_peak;
extern const DerivedTable derived_heap_sizes;
extern const DerivedTable derived_mappings;

/* Gives the rows of kymo_heap_sizes as they would be with only some blocks. It reads `blocks` to the
 * end, which is a scan of kymo_heap_blocks with the columns "process" and "event". */
Scan *heap_sizes_of_blocks(Recording *recording, Scan *blocks);

/* Returns the mean distance between a recording's heap samples, or 0 if it is exact. */
uint64_t recording_heap_interval(Recording *recording);

/* Fills `row` with the row of kymo_heap_sizes that has the most bytes, or with zeroes. */
void recording_heap_peak(Recording *recording, uint64_t row[MAX_COLUMNS]);
