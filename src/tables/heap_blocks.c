/* Declares the tables that are derived from the events of the heap, and their metrics. */
#include "tables/heap_blocks.h"

#include "tables/built_in.h"
#include "tables/heap.h"

static const EnumState fates[] = {
    [FATE_FREED] = {"freed", "It was freed"},
    [FATE_TEMPORARY] = {"temporary", "Its thread freed it before allocating another"},
    [FATE_LEAKED] = {"leaked", "It was live when its process, or the recording, ended"},
};

static const Column block_columns[] = {
    [BLOCK_TIME] = {"time", COLUMN_TIME, "ns", "When it was allocated"},
    [BLOCK_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},
    [BLOCK_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread that allocated it"},
    [BLOCK_STACK] = {"stack", COLUMN_STACK, "", "Who allocated it"},
    [BLOCK_SIZE] = {"size", COLUMN_U64, "bytes", "What was asked for"},
    [BLOCK_COUNT] = {"count", COLUMN_U64, "", "Blocks that the row stands for: 1, unless sampled"},
    [BLOCK_BYTES] = {"bytes", COLUMN_U64, "bytes", "Bytes that the row stands for"},
    [BLOCK_LIFETIME] = {"lifetime", COLUMN_DURATION, "ns", "How long it was live"},
    [BLOCK_FATE] = {"fate", COLUMN_ENUM, "", "How it ended", WITH_COUNT(fates)},
    [BLOCK_EVENT] = {"event", COLUMN_U64, "", "Id of the heap event that allocated it"},
};
const Table heap_blocks_table = {"kymo_heap_blocks", "Heap blocks", WITH_COUNT(block_columns)};
const Table heap_peak_table = {"kymo_heap_peak", "The blocks of the largest heap, at its peak",
                               WITH_COUNT(block_columns)};

static const Column size_columns[] = {
    [HEAP_SIZE_TIME] = {"time", COLUMN_TIME, "ns", "When the heap came to have this size"},
    [HEAP_SIZE_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},
    [HEAP_SIZE_COUNT] = {"count", COLUMN_U64, "", "Its live blocks"},
    [HEAP_SIZE_BYTES] = {"bytes", COLUMN_U64, "bytes", "Their size"},
    [HEAP_SIZE_EVENT] = {"event", COLUMN_U64, "", "Id of the heap event that brought it about"},
};
const Table heap_sizes_table = {
    "kymo_heap_sizes", "Heap size over time: each millisecond's highest, and its last",
    WITH_COUNT(size_columns), .shape = {ROWS_LEVELS, .label.fallback = "heap", .level = "bytes"}};

static const Column mapping_columns[] = {
    [MAPPING_TIME] = {"time", COLUMN_TIME, "ns", "When it was mapped"},
    [MAPPING_PROCESS] = {"process", COLUMN_U32, "", "Id of the process"},
    [MAPPING_THREAD] = {"thread", COLUMN_U32, "", "Id of the thread that mapped it"},
    [MAPPING_STACK] = {"stack", COLUMN_STACK, "", "Who mapped it"},
    [MAPPING_SIZE] = {"size", COLUMN_U64, "bytes", "What was asked for"},
    [MAPPING_KEPT] = {"kept", COLUMN_U64, "bytes", "How much of it was never unmapped"},
};
const Table mappings_table = {"kymo_mappings", "The program's own calls of mmap and mremap",
                              WITH_COUNT(mapping_columns)};

#define REMEDY "record it with --heap"

static const Metric metrics[] = {
    {"alloc_count",
     "Allocations",
     "",
     REMEDY,
     {{&heap_blocks_table, "stack", "count"}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"alloc_bytes",
     "Allocated bytes",
     "bytes",
     REMEDY,
     {{&heap_blocks_table, "stack", "bytes"}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"leak_count",
     "Blocks never freed",
     "",
     REMEDY,
     {{&heap_blocks_table, "stack", "count", "fate", 1 << FATE_LEAKED}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"leak_bytes",
     "Bytes never freed",
     "bytes",
     REMEDY,
     {{&heap_blocks_table, "stack", "bytes", "fate", 1 << FATE_LEAKED}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"peak_bytes",
     "Bytes live at the peak",
     "bytes",
     REMEDY,
     {{&heap_peak_table, "stack", "bytes"}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"temp_count",
     "Temporary blocks",
     "",
     REMEDY,
     {{&heap_blocks_table, "stack", "count", "fate", 1 << FATE_TEMPORARY}},
     .sampled_by = HEAP_INTERVAL_SETTING},
    {"mmap_bytes", "Mapped bytes", "bytes", REMEDY, {{&mappings_table, "stack", "size"}}},
};

const TableSet heap_blocks_table_set = {
    TABLES(&heap_blocks_table, &heap_peak_table, &heap_sizes_table, &mappings_table),
    WITH_COUNT(metrics)};
