/* Adds up the heap's derived tables. */
#include "analysis/heap/heap_digest.h"

#include "query/scan/derived_heap.h"
#include "query/scan/owners.h"

static void add(BlockWeight *sum, BlockWeight more)
{
    sum->count += more.count;
    sum->bytes += more.bytes;
}

uint64_t heap_unknown_frees(const GPtrArray *recordings)
{
    uint64_t count = 0;
    for (guint at = 0; at < recordings->len; at++) {
        g_autoptr(Scan) scan =
            scan_open(recordings->pdata[at], &heap_events_table,
                      COLUMN_BIT(HEAP_EVENT_CHANGE) | COLUMN_BIT(HEAP_EVENT_BACK));
        for (const RowBuffer *rows; (rows = scan_next(scan));)
            for (size_t i = 0; i < rows->count; i++)
                count += rows->columns[HEAP_EVENT_CHANGE][i] == HEAP_FREE &&
                         !rows->columns[HEAP_EVENT_BACK][i];
    }
    return count;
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

HeapHistory heap_history_of(const Query *query)
{
    HeapHistory highest = {0};
    for (guint i = 0; i < query->recordings->len; i++) {
        HeapHistory history = history_of(query, query->recordings->pdata[i]);
        highest = history.peak.bytes > highest.peak.bytes ? history : highest;
    }
    return highest;
}

HeapTotals heap_totals_of(Recording *recording)
{
    HeapTotals totals = {.is_estimate = recording_heap_interval(recording) != 0};
    g_autoptr(Scan) scan = scan_open(recording, &heap_totals_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        add(&totals.allocated,
            (BlockWeight){row[HEAP_TOTAL_ALLOC_COUNT], row[HEAP_TOTAL_ALLOC_BYTES]});
        add(&totals.leaked, (BlockWeight){row[HEAP_TOTAL_LEAK_COUNT], row[HEAP_TOTAL_LEAK_BYTES]});
        totals.process_count += row[HEAP_TOTAL_ALLOC_COUNT] > 0;
        totals.peak_bytes = MAX(totals.peak_bytes, row[HEAP_TOTAL_PEAK_BYTES]);
    }
    return totals;
}
