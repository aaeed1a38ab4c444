/* The heap as a whole: its peak, its size over time, and its totals. */
#pragma once

#include "query/query.h"
#include "tables/heap.h"

enum { CHART_SLICES = 16 };

/* Of the recording that has the highest peak. Only the blocks that the filter selects count. */
typedef struct HeapHistory {
    BlockWeight peak;
    uint64_t peak_ns; /* since the recording began */
    uint64_t pid;
    const char *program;
    uint64_t slice_ns;
    BlockWeight slices[CHART_SLICES]; /* the largest heap of any one process in each */
} HeapHistory;

HeapHistory heap_history_of(const Query *query);

/* Counts the frees of blocks whose allocation was not seen. No filter applies. */
uint64_t heap_unknown_frees(const GPtrArray *recordings);

/* Over the processes of a recording that have ended. No filter applies. */
typedef struct HeapTotals {
    BlockWeight allocated;
    BlockWeight leaked;
    uint64_t peak_bytes;    /* of any one of them */
    uint64_t process_count; /* of those that allocated */
    bool is_estimate;       /* only a sample of the blocks was recorded */
} HeapTotals;

/* Reads only the recorder's totals, so it costs the same however many blocks there were. */
HeapTotals heap_totals_of(Recording *recording);
