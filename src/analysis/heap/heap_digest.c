/* Adds up the heap's derived tables. */
#include "analysis/heap/heap_digest.h"

#include "format/stack_dictionary.h"
#include "query/scan/derived_heap.h"
#include "query/scan/owners.h"

static void add(BlockWeight *sum, BlockWeight more)
{
    sum->count += more.count;
    sum->bytes += more.bytes;
}

/* Returns the position of the real function at the stack's leaf, counted from 1. */
static uint32_t find_allocator(HeapDigest *digest, Recording *recording, uint64_t stack)
{
    uint32_t frame = dictionary_stack(recording_stacks(recording), stack)->frame;
    FrameName name = frame_name(&(FrameStyle){0}, recording, frame, 0);
    uint32_t id = function_set_add_name(digest->functions, recording, &name, GRAIN_FUNCTION);
    if (id == digest->allocators->len)
        g_array_append_vals(digest->allocators, &(Allocator){name.function}, 1);
    return id + 1;
}

static void add_block(HeapDigest *digest, Allocator *allocator, BlockGroup group, uint64_t size,
                      BlockWeight weight)
{
    add(&digest->totals[group], weight);
    add(&digest->by_size[group][size_class_of(size)], weight);
    add(&allocator->blocks[group], weight);
}

static void add_blocks(HeapDigest *digest, const Query *query, Recording *recording)
{
    size_t stack_count = recording_stacks(recording)->stacks->len;
    g_autofree uint32_t *by_stack = g_new0(uint32_t, stack_count + 1);
    g_autoptr(Scan) scan = query_scan(query, recording, &heap_blocks_table, ALL_COLUMNS);
    for (const RowBuffer *rows; (rows = scan_next(scan));) {
        uint64_t *const *columns = rows->columns;
        for (size_t i = 0; i < rows->count; i++) {
            uint64_t stack = MIN(columns[BLOCK_STACK][i], stack_count);
            if (!by_stack[stack])
                by_stack[stack] = find_allocator(digest, recording, stack);
            Allocator *allocator =
                &g_array_index(digest->allocators, Allocator, by_stack[stack] - 1);
            BlockWeight weight = {columns[BLOCK_COUNT][i], columns[BLOCK_BYTES][i]};
            uint64_t size = columns[BLOCK_SIZE][i];
            uint64_t fate = columns[BLOCK_FATE][i];
            add_block(digest, allocator, GROUP_ALLOCATED, size, weight);
            if (fate != FATE_FREED)
                add_block(digest, allocator, fate == FATE_LEAKED ? GROUP_LEAKED : GROUP_TEMPORARY,
                          size, weight);
        }
    }
}

static void add_mappings(HeapDigest *digest, const Query *query, Recording *recording)
{
    g_autoptr(Scan) scan = query_scan(query, recording, &mappings_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        add(&digest->mapped, (BlockWeight){1, row[MAPPING_SIZE]});
        add(&digest->kept_mapped, (BlockWeight){row[MAPPING_KEPT] > 0, row[MAPPING_KEPT]});
    }
}

static void add_unknown_frees(HeapDigest *digest, Recording *recording)
{
    g_autoptr(Scan) scan = scan_open(recording, &heap_events_table,
                                     COLUMN_BIT(HEAP_EVENT_CHANGE) | COLUMN_BIT(HEAP_EVENT_BACK));
    for (const RowBuffer *rows; (rows = scan_next(scan));)
        for (size_t i = 0; i < rows->count; i++)
            digest->unknown_frees += rows->columns[HEAP_EVENT_CHANGE][i] == HEAP_FREE &&
                                     !rows->columns[HEAP_EVENT_BACK][i];
}

typedef struct HeapPoint {
    size_t slice;
    BlockWeight size;
} HeapPoint;

/* A heap keeps its size until its next point. */
static void draw(HeapHistory *history, HeapPoint point, size_t last_slice)
{
    for (size_t slice = point.slice; slice <= last_slice; slice++)
        if (point.size.bytes > history->slices[slice].bytes)
            history->slices[slice] = point.size;
}

static HeapHistory history_of(const Query *query, Recording *recording)
{
    uint64_t start = recording->file->header.monotonic_ns;
    HeapHistory history = {
        .slice_ns = (recording->end_time - MIN(recording->end_time, start)) / CHART_SLICES + 1};
    uint64_t peak_process = 0;
    g_autoptr(GHashTable) last_points = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(Scan) scan = query_scan_heap_sizes(query, recording);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint64_t since_ns = row[HEAP_SIZE_TIME] - MIN(row[HEAP_SIZE_TIME], start);
        HeapPoint point = {MIN(since_ns / history.slice_ns, CHART_SLICES - 1),
                           {row[HEAP_SIZE_COUNT], row[HEAP_SIZE_BYTES]}};
        void *process = GSIZE_TO_POINTER(row[HEAP_SIZE_PROCESS]);
        const HeapPoint *last = g_hash_table_lookup(last_points, process);
        if (last)
            draw(&history, *last, point.slice);
        g_hash_table_insert(last_points, process, g_memdup2(&point, sizeof point));
        if (point.size.bytes <= history.peak.bytes)
            continue;
        history.peak = point.size;
        history.peak_ns = since_ns;
        peak_process = row[HEAP_SIZE_PROCESS];
    }
    g_autoptr(GList) unended = g_hash_table_get_values(last_points);
    for (GList *link = unended; link; link = link->next)
        draw(&history, *(const HeapPoint *)link->data, CHART_SLICES - 1);
    history.pid = recording_process(recording, peak_process)->system_id;
    history.program = recording_process(recording, peak_process)->name;
    return history;
}

HeapDigest *heap_digest_new(const Query *query)
{
    HeapDigest *digest = g_new0(HeapDigest, 1);
    digest->functions = function_set_new();
    digest->allocators = g_array_new(false, false, sizeof(Allocator));
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        add_blocks(digest, query, recording);
        add_mappings(digest, query, recording);
        add_unknown_frees(digest, recording);
        HeapHistory history = history_of(query, recording);
        if (history.peak.bytes > digest->history.peak.bytes)
            digest->history = history;
    }
    return digest;
}

void heap_digest_free(HeapDigest *digest)
{
    function_set_free(digest->functions);
    g_array_unref(digest->allocators);
    g_free(digest);
}

HeapTotals heap_totals_of(Recording *recording)
{
    HeapTotals totals = {.is_estimate = recording_heap_interval(recording) != 0};
    g_autoptr(Scan) scan = scan_open(recording, &heap_totals_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        add(&totals.allocated,
            (BlockWeight){row[HEAP_TOTAL_ALLOC_COUNT], row[HEAP_TOTAL_ALLOC_BYTES]});
        add(&totals.leaked, (BlockWeight){row[HEAP_TOTAL_LEAK_COUNT], row[HEAP_TOTAL_LEAK_BYTES]});
        totals.peak_bytes = MAX(totals.peak_bytes, row[HEAP_TOTAL_PEAK_BYTES]);
    }
    return totals;
}
