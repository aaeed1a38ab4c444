/* Declares the tables of the heap. */
#include "tables/heap.h"

#include "base/hash.h"
#include "tables/built_in.h"

#include <math.h>

static const EnumState heap_changes[] = {
    [HEAP_ALLOCATE] = {"allocate", "A block was allocated; realloc is a free and then this"},
    [HEAP_FREE] = {"free", "A block was freed"},
    [HEAP_FREE_TEMPORARY] = {"free_temporary", "A thread freed the block that it allocated last"},
    [HEAP_MAP] = {"map", "Memory was mapped; mremap is an unmap and then this"},
    [HEAP_UNMAP] = {"unmap", "All or part of one mapping was unmapped"},
    [HEAP_END] = {"end", "The process ended or called exec, and leaked what it still had"},
};

static const Column event_columns[] = {
    [HEAP_EVENT_TIME] = {"time", COLUMN_TIME, "ns", "When it happened"},
    [HEAP_EVENT_ID] = {"id", COLUMN_U64, "", "Number of the row, from 1, in the order of time"},
    [HEAP_EVENT_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},
    [HEAP_EVENT_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread, or 0"},
    [HEAP_EVENT_STACK] = {"stack", COLUMN_STACK, "", "Who called"},
    [HEAP_EVENT_CHANGE] = {"change", COLUMN_ENUM, "", "What happened", WITH_COUNT(heap_changes)},
    [HEAP_EVENT_SIZE] = {"size", COLUMN_U64, "bytes",
                         "What was asked for, or unmapped; 0 if freed"},
    [HEAP_EVENT_BACK] = {"back", COLUMN_U64, "",
                         "For a free or unmap: its id less that of the allocation or mapping; 0 if "
                         "that was not seen"},
};
const Table heap_events_table = {"kymo_heap_events", "Allocations, frees and mappings",
                                 WITH_COUNT(event_columns), .ignores_pause = true};

static const Column total_columns[] = {
    [HEAP_TOTAL_TIME] = {"time", COLUMN_TIME, "ns", "When the process ended"},
    [HEAP_TOTAL_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},
    [HEAP_TOTAL_ALLOC_COUNT] = {"alloc_count", COLUMN_U64, "", "Blocks that it allocated"},
    [HEAP_TOTAL_ALLOC_BYTES] = {"alloc_bytes", COLUMN_U64, "bytes", "Their size"},
    [HEAP_TOTAL_LEAK_COUNT] = {"leak_count", COLUMN_U64, "", "Blocks that it never freed"},
    [HEAP_TOTAL_LEAK_BYTES] = {"leak_bytes", COLUMN_U64, "bytes", "Their size"},
    [HEAP_TOTAL_PEAK_BYTES] = {"peak_bytes", COLUMN_U64, "bytes", "The most that it held at once"},
};
const Table heap_totals_table = {"kymo_heap_totals", "The heap of each process that has ended",
                                 WITH_COUNT(total_columns), .ignores_pause = true};

/* Each is divided by its chance of being sampled. Rounding at random keeps the sums unbiased, and
 * taking the chance from the id gives every reader the same numbers. */
BlockWeight sampled_block_weight(uint64_t id, uint64_t size, uint64_t interval_bytes)
{
    double chance = -expm1(-((double)size + 1) / (double)interval_bytes);
    double rounding = (double)(hash_pair(id, 0) >> 48) / 65536;
    return (BlockWeight){(uint64_t)(1 / chance + rounding),
                         (uint64_t)(MIN((double)size / chance, 0x1p63) + rounding)};
}

const TableSet heap_table_set = {TABLES(&heap_events_table, &heap_totals_table)};
