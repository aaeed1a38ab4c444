/* The sums behind the heap view. */
#pragma once

#include "query/query.h"
#include "tables/heap.h"

enum { SIZE_CLASSES = 65, CHART_SLICES = 16 };

typedef enum BlockGroup { GROUP_ALLOCATED, GROUP_LEAKED, GROUP_TEMPORARY, GROUP_COUNT } BlockGroup;

typedef struct Allocator {
    const char *function; /* the one that called the allocator; it lives as long as its recording */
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
    BlockWeight by_size[GROUP_COUNT][SIZE_CLASSES]; /* class N is up to 2^N bytes */
    GHashTable *allocators;                         /* of Allocator, by function */
    BlockWeight mapped;
    BlockWeight kept_mapped;
    uint64_t unknown_frees;
    HeapHistory history;
} HeapDigest;

HeapDigest *heap_digest_new(const Query *query);
void heap_digest_free(HeapDigest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapDigest, heap_digest_free)
