/* What was allocated, leaked and temporary: in all, by size, by function and over time. */
#pragma once

#include "analysis/size_class.h"
#include "query/frames/function_set.h"
#include "query/query.h"
#include "tables/heap.h"

enum { CHART_SLICES = 16 };

typedef enum BlockGroup { GROUP_ALLOCATED, GROUP_LEAKED, GROUP_TEMPORARY, GROUP_COUNT } BlockGroup;

typedef struct Allocator {
    const char *function; /* the one that called the allocator */
    BlockWeight blocks[GROUP_COUNT];
} Allocator;

/* Of the recording that has the highest peak. Only the blocks that the filter selects count. */
typedef struct HeapHistory {
    BlockWeight peak;
    uint64_t peak_ns; /* since the recording began */
    uint64_t pid;
    const char *program;
    uint64_t slice_ns;
    BlockWeight slices[CHART_SLICES]; /* the largest heap of any one process in each */
} HeapHistory;

typedef struct HeapDigest {
    BlockWeight totals[GROUP_COUNT];
    BlockWeight by_size[GROUP_COUNT][SIZE_CLASSES];
    FunctionSet *functions;
    GArray *allocators; /* of Allocator, by the id of its function */
    BlockWeight mapped;
    BlockWeight kept_mapped;
    uint64_t unknown_frees;
    HeapHistory history;
} HeapDigest;

HeapDigest *heap_digest_new(const Query *query);
void heap_digest_free(HeapDigest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapDigest, heap_digest_free)

/* Over the processes of a recording that have ended. No filter applies. */
typedef struct HeapTotals {
    BlockWeight allocated;
    BlockWeight leaked;
    uint64_t peak_bytes;
    bool is_estimate; /* only a sample of the blocks was recorded */
} HeapTotals;

/* Reads only the recorder's totals, so it costs the same however many blocks there were. */
HeapTotals heap_totals_of(Recording *recording);
