/* The tables of the heap, and what a sampled block stands for. */
#pragma once

#include "tables/schema.h"

typedef enum HeapChange {
    HEAP_ALLOCATE,
    HEAP_FREE,
    HEAP_FREE_TEMPORARY,
    HEAP_MAP,
    HEAP_UNMAP,
    HEAP_END,
} HeapChange;

enum {
    HEAP_EVENT_TIME,
    HEAP_EVENT_ID,
    HEAP_EVENT_PROCESS,
    HEAP_EVENT_THREAD,
    HEAP_EVENT_STACK,
    HEAP_EVENT_CHANGE,
    HEAP_EVENT_SIZE,
    HEAP_EVENT_BACK,
};
extern const Table heap_events_table;

enum {
    HEAP_TOTAL_TIME,
    HEAP_TOTAL_PROCESS,
    HEAP_TOTAL_ALLOC_COUNT,
    HEAP_TOTAL_ALLOC_BYTES,
    HEAP_TOTAL_LEAK_COUNT,
    HEAP_TOTAL_LEAK_BYTES,
    HEAP_TOTAL_PEAK_BYTES,
};
extern const Table heap_totals_table;

/* The setting that holds the mean distance between samples. Exact recordings lack it. */
#define HEAP_INTERVAL_SETTING "heap_interval_bytes"

typedef struct BlockWeight {
    uint64_t count;
    uint64_t bytes;
} BlockWeight;

/* Private to block_weight. */
BlockWeight sampled_block_weight(uint64_t id, uint64_t size, uint64_t interval_bytes);

/* The allocations that a recorded one stands for. `interval_bytes` is 0 if none was left out. */
static inline BlockWeight block_weight(uint64_t id, uint64_t size, uint64_t interval_bytes)
{
    return interval_bytes ? sampled_block_weight(id, size, interval_bytes) : (BlockWeight){1, size};
}
