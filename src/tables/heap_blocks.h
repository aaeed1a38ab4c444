/* The tables that readers derive from the events of the heap: blocks, the peak, sizes and mappings. */
#pragma once

#include "tables/schema.h"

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

enum { HEAP_SIZE_TIME, HEAP_SIZE_PROCESS, HEAP_SIZE_COUNT, HEAP_SIZE_BYTES, HEAP_SIZE_EVENT };
extern const Table heap_sizes_table;

enum { MAPPING_TIME, MAPPING_PROCESS, MAPPING_THREAD, MAPPING_STACK, MAPPING_SIZE, MAPPING_KEPT };
extern const Table mappings_table;
