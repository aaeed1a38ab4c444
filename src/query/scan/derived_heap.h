/* Blocks, the peak, the heap's size and mappings, derived from the events of the heap. */
#pragma once

#include "query/scan/derived.h"

typedef enum BlockFate { FATE_FREED, FATE_TEMPORARY, FATE_LEAKED } BlockFate;

enum {
    BLOCK_TIME,
    BLOCK_PROCESS,
    BLOCK_THREAD,
    BLOCK_STACK,
    BLOCK_SIZE,
    BLOCK_COUNT,
    BLOCK_BYTES,
    BLOCK_LIFETIME,
    BLOCK_FATE,
    BLOCK_EVENT,
};
extern const Table heap_blocks_table;
extern const Table heap_peak_table; /* has the same columns */
extern const DerivedTable derived_heap_blocks;
extern const DerivedTable derived_heap_peak;

enum { HEAP_SIZE_TIME, HEAP_SIZE_PROCESS, HEAP_SIZE_COUNT, HEAP_SIZE_BYTES, HEAP_SIZE_EVENT };
extern const Table heap_sizes_table;
extern const DerivedTable derived_heap_sizes;

/* Gives the rows of kymo_heap_sizes as they would be with only some blocks. It reads `blocks` to the
 * end, which is a scan of kymo_heap_blocks with the columns "process" and "event". */
Scan *heap_sizes_of_blocks(Recording *recording, Scan *blocks);

enum { MAPPING_TIME, MAPPING_PROCESS, MAPPING_THREAD, MAPPING_STACK, MAPPING_SIZE, MAPPING_KEPT };
extern const Table mappings_table;
extern const DerivedTable derived_mappings;

/* Returns the mean distance between a recording's heap samples, or 0 if it is exact. */
uint64_t recording_heap_interval(Recording *recording);

/* Fills `row` with the row of kymo_heap_sizes that has the most bytes, or with zeroes. */
void recording_heap_peak(Recording *recording, uint64_t row[MAX_COLUMNS]);
