/* Follows the size of each process's heap, and keeps the points that a chart needs. */
#include "base/clock.h"
#include "query/scan/derived_heap.h"
#include "query/scan/heap_selection.h"
#include "query/scan/run_facts.h"
#include "tables/heap.h"
#include "util/live_rows.h"

#define STEP_NS NS_PER_MS

enum { SIZED_ID, SIZED_SIZE, SIZED_WORDS };
enum { SIZE_COLUMNS = HEAP_SIZE_EVENT + 1 };

typedef struct SizedHeap {
    LiveRows *blocks;
    uint64_t step_end;
    uint64_t last[SIZE_COLUMNS];
    uint64_t highest[SIZE_COLUMNS]; /* of this step; its event is 0 if the step has had none */
} SizedHeap;

typedef struct Sizes {
    RowReader *events;
    uint64_t interval_bytes;
    GHashTable *heaps;     /* by process */
    SizedHeap *current;    /* the last one used, or NULL */
    GHashTable *selection; /* of the blocks that count, or NULL for all */
} Sizes;

uint64_t recording_heap_interval(Recording *recording)
{
    const char *interval = recording_setting(recording, HEAP_INTERVAL_SETTING);
    return interval ? MIN(g_ascii_strtoull(interval, NULL, 10), UINT32_MAX) : 0;
}

static void free_heap(void *heap)
{
    live_rows_free(((SizedHeap *)heap)->blocks);
    g_free(heap);
}

static void *open_sizes(const DerivedTable *derived, Recording *recording)
{
    uint64_t unwanted = COLUMN_BIT(HEAP_EVENT_THREAD) | COLUMN_BIT(HEAP_EVENT_STACK);
    Sizes *sizes = g_new(Sizes, 1);
    *sizes = (Sizes){row_reader_open(recording, derived->source, ~unwanted),
                     recording_heap_interval(recording),
                     g_hash_table_new_full(NULL, NULL, NULL, free_heap)};
    return sizes;
}

static inline SizedHeap *heap_of(Sizes *sizes, uint64_t process)
{
    if (G_LIKELY(sizes->current && sizes->current->last[HEAP_SIZE_PROCESS] == process))
        return sizes->current;
    sizes->current = g_hash_table_lookup(sizes->heaps, GSIZE_TO_POINTER(process));
    if (!sizes->current) {
        sizes->current =
            g_memdup2(&(SizedHeap){live_rows_new(SIZED_WORDS), .last[HEAP_SIZE_PROCESS] = process},
                      sizeof(SizedHeap));
        g_hash_table_insert(sizes->heaps, GSIZE_TO_POINTER(process), sizes->current);
    }
    return sizes->current;
}

static void end_step(SizedHeap *heap, RowBuffer *rows)
{
    if (!heap->highest[HEAP_SIZE_EVENT])
        return;
    row_buffer_append(rows, heap->highest);
    if (heap->last[HEAP_SIZE_EVENT] != heap->highest[HEAP_SIZE_EVENT])
        row_buffer_append(rows, heap->last);
    heap->highest[HEAP_SIZE_EVENT] = 0;
}

static inline void move_to(SizedHeap *heap, uint64_t time, uint64_t id, BlockWeight size,
                           RowBuffer *rows)
{
    if (time >= heap->step_end) {
        end_step(heap, rows);
        heap->step_end = time + STEP_NS;
    }
    heap->last[HEAP_SIZE_TIME] = time;
    heap->last[HEAP_SIZE_COUNT] = size.count;
    heap->last[HEAP_SIZE_BYTES] = size.bytes;
    heap->last[HEAP_SIZE_EVENT] = id;
    if (!heap->highest[HEAP_SIZE_EVENT] || size.bytes > heap->highest[HEAP_SIZE_BYTES])
        memcpy(heap->highest, heap->last, sizeof heap->last);
}

static void apply_events(Sizes *sizes, const RowBuffer *events, RowBuffer *rows)
{
    uint64_t *const *columns = events->columns;
    for (size_t i = 0; i < events->count; i++) {
        SizedHeap *heap = heap_of(sizes, columns[HEAP_EVENT_PROCESS][i]);
        uint64_t time = columns[HEAP_EVENT_TIME][i];
        uint64_t id = columns[HEAP_EVENT_ID][i];
        uint64_t change = columns[HEAP_EVENT_CHANGE][i];
        uint64_t count = heap->last[HEAP_SIZE_COUNT];
        uint64_t bytes = heap->last[HEAP_SIZE_BYTES];
        uint64_t block[SIZED_WORDS] = {id, columns[HEAP_EVENT_SIZE][i]};
        if (change == HEAP_ALLOCATE &&
            (!sizes->selection ||
             heap_selection_has(sizes->selection, heap->last[HEAP_SIZE_PROCESS], id)) &&
            live_rows_add(heap->blocks, block)) {
            BlockWeight weight = block_weight(id, block[SIZED_SIZE], sizes->interval_bytes);
            move_to(heap, time, id, (BlockWeight){count + weight.count, bytes + weight.bytes},
                    rows);
        } else if ((change == HEAP_FREE || change == HEAP_FREE_TEMPORARY) &&
                   live_rows_take(heap->blocks, id - columns[HEAP_EVENT_BACK][i], block)) {
            BlockWeight weight =
                block_weight(block[SIZED_ID], block[SIZED_SIZE], sizes->interval_bytes);
            move_to(heap, time, id, (BlockWeight){count - weight.count, bytes - weight.bytes},
                    rows);
        } else if (change == HEAP_END) {
            end_step(heap, rows);
            move_to(heap, time, id, (BlockWeight){0}, rows);
            end_step(heap, rows);
            g_hash_table_remove(sizes->heaps, GSIZE_TO_POINTER(heap->last[HEAP_SIZE_PROCESS]));
            sizes->current = NULL;
        }
    }
}

static bool produce_sizes(void *state, RowBuffer *rows)
{
    Sizes *sizes = state;
    const RowBuffer *events = row_reader_next(sizes->events);
    if (events) {
        apply_events(sizes, events, rows);
        return true;
    }
    g_autoptr(GList) unended = g_hash_table_get_values(sizes->heaps);
    for (GList *link = unended; link; link = link->next)
        end_step(link->data, rows);
    return false;
}

static void close_sizes(void *state)
{
    Sizes *sizes = state;
    row_reader_close(sizes->events);
    g_hash_table_unref(sizes->heaps);
    g_clear_pointer(&sizes->selection, g_hash_table_unref);
    g_free(sizes);
}

const DerivedTable derived_heap_sizes = {.table = &heap_sizes_table,
                                         .source = &heap_events_table,
                                         .open = open_sizes,
                                         .produce = produce_sizes,
                                         .close = close_sizes};

Scan *heap_sizes_of_blocks(Recording *recording, Scan *blocks)
{
    Sizes *sizes = open_sizes(&derived_heap_sizes, recording);
    sizes->selection = heap_selection_read(blocks);
    return scan_open_derived(&derived_heap_sizes, sizes);
}

void recording_heap_peak(Recording *recording, uint64_t row[MAX_COLUMNS])
{
    memset(row, 0, SIZE_COLUMNS * sizeof *row);
    g_autoptr(Scan) scan =
        scan_open_derived(&derived_heap_sizes, open_sizes(&derived_heap_sizes, recording));
    for (uint64_t size[MAX_COLUMNS]; scan_next_row(scan, size);)
        if (size[HEAP_SIZE_BYTES] > row[HEAP_SIZE_BYTES])
            memcpy(row, size, SIZE_COLUMNS * sizeof *row);
}
