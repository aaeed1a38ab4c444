/* Joins each allocation with its free. It holds only the blocks that are live. */
#include "query/scan/derived_heap.h"
#include "tables/heap.h"
#include "util/live_rows.h"

enum { LIVE_ID, LIVE_TIME, LIVE_SIZE, LIVE_THREAD, LIVE_STACK, LIVE_WORDS };

typedef struct LiveHeap {
    uint64_t process;
    LiveRows *blocks;
    uint64_t end_time;
} LiveHeap;

typedef struct BlockJoin {
    RowReader *events;
    uint64_t interval_bytes;
    GHashTable *heaps; /* by process */
    LiveHeap *current; /* the last one used, or NULL */
    GQueue ended;      /* heaps whose leaks are still to be produced */
    uint64_t end_time;
    bool is_peak_only;
    uint64_t peak_process;
    uint64_t peak_id;
} BlockJoin;

static void free_heap(void *heap)
{
    live_rows_free(((LiveHeap *)heap)->blocks);
    g_free(heap);
}

static void *open_join(const DerivedTable *derived, Recording *recording)
{
    uint64_t peak[MAX_COLUMNS] = {0};
    if (derived == &derived_heap_peak)
        recording_heap_peak(recording, peak);
    BlockJoin *join = g_new(BlockJoin, 1);
    *join = (BlockJoin){row_reader_open(recording, &heap_events_table, ALL_COLUMNS),
                        recording_heap_interval(recording),
                        g_hash_table_new_full(NULL, NULL, NULL, free_heap),
                        .end_time = recording->end_time,
                        .is_peak_only = derived == &derived_heap_peak,
                        .peak_process = peak[HEAP_SIZE_PROCESS],
                        .peak_id = peak[HEAP_SIZE_EVENT]};
    return join;
}

static inline LiveHeap *heap_of(BlockJoin *join, uint64_t process)
{
    if (G_LIKELY(join->current && join->current->process == process))
        return join->current;
    join->current = g_hash_table_lookup(join->heaps, GSIZE_TO_POINTER(process));
    if (!join->current) {
        join->current = g_memdup2(&(LiveHeap){process, live_rows_new(LIVE_WORDS), join->end_time},
                                  sizeof(LiveHeap));
        g_hash_table_insert(join->heaps, GSIZE_TO_POINTER(process), join->current);
    }
    return join->current;
}

static inline void append_block(const BlockJoin *join, const LiveHeap *heap, const uint64_t *block,
                                uint64_t end_time, BlockFate fate, RowBuffer *rows)
{
    BlockWeight weight = block_weight(block[LIVE_ID], block[LIVE_SIZE], join->interval_bytes);
    const uint64_t row[] = {
        [BLOCK_TIME] = block[LIVE_TIME],
        [BLOCK_PROCESS] = heap->process,
        [BLOCK_THREAD] = block[LIVE_THREAD],
        [BLOCK_STACK] = block[LIVE_STACK],
        [BLOCK_SIZE] = block[LIVE_SIZE],
        [BLOCK_COUNT] = weight.count,
        [BLOCK_BYTES] = weight.bytes,
        [BLOCK_LIFETIME] = end_time - MIN(end_time, block[LIVE_TIME]),
        [BLOCK_FATE] = fate,
        [BLOCK_EVENT] = block[LIVE_ID],
    };
    row_buffer_append(rows, row);
}

static void end_heap(BlockJoin *join, LiveHeap *heap)
{
    g_hash_table_steal(join->heaps, GSIZE_TO_POINTER(heap->process));
    g_queue_push_tail(&join->ended, heap);
    join->current = NULL;
}

static void apply_events(BlockJoin *join, const RowBuffer *events, RowBuffer *rows)
{
    uint64_t *const *columns = events->columns;
    for (size_t i = 0; i < events->count; i++) {
        uint64_t process = columns[HEAP_EVENT_PROCESS][i];
        uint64_t id = columns[HEAP_EVENT_ID][i];
        if (!id || (join->is_peak_only && process != join->peak_process))
            continue;
        LiveHeap *heap = heap_of(join, process);
        uint64_t time = columns[HEAP_EVENT_TIME][i];
        uint64_t thread = columns[HEAP_EVENT_THREAD][i];
        uint64_t change = columns[HEAP_EVENT_CHANGE][i];
        bool is_past_peak = join->is_peak_only && id > join->peak_id;
        uint64_t block[LIVE_WORDS];
        if (change == HEAP_ALLOCATE && !is_past_peak) {
            live_rows_add(heap->blocks, (uint64_t[]){id, time, columns[HEAP_EVENT_SIZE][i], thread,
                                                     columns[HEAP_EVENT_STACK][i]});
        } else if ((change == HEAP_FREE || change == HEAP_FREE_TEMPORARY) &&
                   live_rows_take(heap->blocks, id - columns[HEAP_EVENT_BACK][i], block)) {
            bool is_temporary = change == HEAP_FREE_TEMPORARY && thread == block[LIVE_THREAD];
            if (!join->is_peak_only || is_past_peak)
                append_block(join, heap, block, time, is_temporary ? FATE_TEMPORARY : FATE_FREED,
                             rows);
        } else if (change == HEAP_END) {
            heap->end_time = time;
            end_heap(join, heap);
        }
    }
}

/* A batch at a time, so that the leaks are not held twice. */
static void produce_leaks(BlockJoin *join, RowBuffer *rows)
{
    LiveHeap *heap = g_queue_peek_head(&join->ended);
    while (rows->count < MAX_CHUNK_ROWS) {
        uint64_t block[LIVE_WORDS];
        if (!live_rows_take_first(heap->blocks, block)) {
            free_heap(g_queue_pop_head(&join->ended));
            return;
        }
        append_block(join, heap, block, heap->end_time, FATE_LEAKED, rows);
    }
}

static bool produce_blocks(void *state, RowBuffer *rows)
{
    BlockJoin *join = state;
    if (join->ended.length) {
        produce_leaks(join, rows);
        return true;
    }
    const RowBuffer *events = row_reader_next(join->events);
    if (events) {
        apply_events(join, events, rows);
        return true;
    }
    g_autoptr(GList) unended = g_hash_table_get_values(join->heaps);
    for (GList *link = unended; link; link = link->next)
        end_heap(join, link->data);
    return unended;
}

static void close_join(void *state)
{
    BlockJoin *join = state;
    row_reader_close(join->events);
    g_hash_table_unref(join->heaps);
    g_queue_clear_full(&join->ended, free_heap);
    g_free(join);
}

const DerivedTable derived_heap_blocks = {.table = &heap_blocks_table,
                                          .source = &heap_events_table,
                                          .open = open_join,
                                          .produce = produce_blocks,
                                          .close = close_join};
const DerivedTable derived_heap_peak = {.table = &heap_peak_table,
                                        .source = &heap_events_table,
                                        .open = open_join,
                                        .produce = produce_blocks,
                                        .close = close_join};
