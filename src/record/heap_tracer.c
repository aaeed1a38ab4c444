/* Matches each free with its allocation, so that the file needs no addresses. */
#include "record/heap_tracer.h"

#include "format/block_map.h"
#include "format/notes.h"
#include "format/tables_heap.h"
#include "record/mapped_ranges.h"

enum { PAGE_BYTES = 4096 };

typedef struct Block {
    uint64_t address;
    uint64_t id;
    uint64_t size;
} Block;

enum { BLOCK_WORDS = sizeof(Block) / sizeof(uint64_t) };

typedef struct ProcessHeap {
    uint32_t process;
    BlockMap blocks;
    MappedRanges *mappings;
    BlockWeight allocated;
    BlockWeight live;
    uint64_t peak_bytes;
} ProcessHeap;

/* A thread's block while realloc has it. Another thread may be given its address meanwhile. */
typedef struct Resize {
    Block block; /* its id is 0 if it is unknown */
    bool is_temporary;
} Resize;

typedef struct HeapTracer {
    Session *session;
    TableWriter *events;
    uint64_t interval_bytes; /* 0 if tracing is exact */
    uint64_t last_id;
} HeapTracer;

/* `origin` is the id of the row that this one undoes, or 0. Returns the new row's id. */
static inline uint64_t write_event(HeapTracer *tracer, const RuntimeEvent *event, HeapChange change,
                                   uint64_t size, uint64_t origin)
{
    uint64_t id = ++tracer->last_id;
    const uint64_t row[] = {
        [HEAP_EVENT_TIME] = event->time,
        [HEAP_EVENT_ID] = id,
        [HEAP_EVENT_PROCESS] = event->process,
        [HEAP_EVENT_THREAD] = event->thread,
        [HEAP_EVENT_STACK] = event->stack,
        [HEAP_EVENT_CHANGE] = change,
        [HEAP_EVENT_SIZE] = size,
        [HEAP_EVENT_BACK] = origin ? id - origin : 0,
    };
    table_writer_append(tracer->events, row);
    return id;
}

static inline void release(HeapTracer *tracer, ProcessHeap *heap, const RuntimeEvent *event,
                           Block block, bool is_temporary)
{
    /* Unknown blocks are to be expected where blocks are sampled, or inherited from a parent. */
    if (!block.id) {
        if (!tracer->interval_bytes && !event->is_forked)
            write_event(tracer, event, HEAP_FREE, 0, 0);
        return;
    }
    BlockWeight weight = block_weight(block.id, block.size, tracer->interval_bytes);
    heap->live.count -= weight.count;
    heap->live.bytes -= weight.bytes;
    write_event(tracer, event, is_temporary ? HEAP_FREE_TEMPORARY : HEAP_FREE, 0, block.id);
}

static inline void allocate(HeapTracer *tracer, ProcessHeap *heap, const RuntimeEvent *event,
                            uint64_t address, uint64_t size)
{
    Block *block = block_map_put(&heap->blocks, BLOCK_WORDS, address);
    if (block->id) {
        /* It was freed by a function that has no hook. */
        RuntimeEvent unseen = {.time = event->time, .process = event->process};
        release(tracer, heap, &unseen, *block, false);
    }
    block->id = write_event(tracer, event, HEAP_ALLOCATE, size, 0);
    block->size = size;
    BlockWeight weight = block_weight(block->id, size, tracer->interval_bytes);
    heap->allocated.count += weight.count;
    heap->allocated.bytes += weight.bytes;
    heap->live.count += weight.count;
    heap->live.bytes += weight.bytes;
    heap->peak_bytes = MAX(heap->peak_bytes, heap->live.bytes);
}

static inline Block take_block(ProcessHeap *heap, uint64_t address)
{
    Block block = {address};
    block_map_take(&heap->blocks, BLOCK_WORDS, address, &block);
    return block;
}

static void resize(HeapTracer *tracer, ProcessHeap *heap, RuntimeEvent *event, uint64_t address)
{
    if (!*event->thread_state)
        *event->thread_state = g_new0(Resize, 1);
    Resize *pending = *event->thread_state;
    if (event->kind == RECORD_RESIZE || event->kind == RECORD_RESIZE_TEMPORARY) {
        *pending = (Resize){take_block(heap, address), event->kind == RECORD_RESIZE_TEMPORARY};
        return;
    }
    if (event->kind == RECORD_RESIZE_DONE)
        release(tracer, heap, event, pending->block, pending->is_temporary);
    else if (pending->block.id)
        *(Block *)block_map_put(&heap->blocks, BLOCK_WORDS, pending->block.address) =
            pending->block;
    pending->block.id = 0;
}

/* A new mapping replaces whatever was in its pages. */
static void map_or_unmap(HeapTracer *tracer, ProcessHeap *heap, const RuntimeEvent *event,
                         uint64_t start, uint64_t size)
{
    uint64_t end = start + ((size + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES);
    uint64_t id;
    for (uint64_t bytes; (bytes = mapped_ranges_cut(heap->mappings, start, end, &id));)
        write_event(tracer, event, HEAP_UNMAP, bytes, id);
    if (event->kind == RECORD_MAP)
        mapped_ranges_add(heap->mappings, start, start + size,
                          write_event(tracer, event, HEAP_MAP, size, 0));
}

static void warn_of_own_allocator(const HeapTracer *tracer, const RuntimeEvent *event)
{
    const Thread *thread = tasks_find(tracer->session->tasks, event->tid);
    note_warning(tracer->session->writer,
                 "%s defines its own malloc, so kymo cannot see that allocator's heap blocks, only "
                 "what it maps; link the allocator as a shared library, or build without it",
                 thread ? thread->process->name : "the program");
}

static ProcessHeap *heap_of(RuntimeEvent *event)
{
    if (G_UNLIKELY(!*event->process_state)) {
        ProcessHeap *heap = g_new(ProcessHeap, 1);
        *heap = (ProcessHeap){event->process, .mappings = mapped_ranges_new()};
        *event->process_state = heap;
    }
    return *event->process_state;
}

static void take(void *state, RuntimeEvent *event)
{
    HeapTracer *tracer = state;
    ProcessHeap *heap = heap_of(event);
    Cursor body = event->body;
    uint64_t address = cursor_u64(&body);
    RecordKind kind = event->kind;
    if (kind == RECORD_OWN_ALLOCATOR)
        warn_of_own_allocator(tracer, event);
    else if (kind == RECORD_MAP || kind == RECORD_UNMAP)
        map_or_unmap(tracer, heap, event, address, cursor_u64(&body));
    else if (kind == RECORD_FREE || kind == RECORD_FREE_TEMPORARY)
        release(tracer, heap, event, take_block(heap, address), kind == RECORD_FREE_TEMPORARY);
    else if (kind != RECORD_ALLOCATE)
        resize(tracer, heap, event, address);
    else if (address)
        allocate(tracer, heap, event, address, cursor_u64(&body));
}

static void end_process(void *state, void *process_state, uint64_t time)
{
    HeapTracer *tracer = state;
    const ProcessHeap *heap = process_state;
    write_event(tracer, &(RuntimeEvent){.time = time, .process = heap->process}, HEAP_END, 0, 0);
    writer_add_row(
        tracer->session->writer, &heap_totals_table, [HEAP_TOTAL_TIME] = time,
        [HEAP_TOTAL_PROCESS] = heap->process, [HEAP_TOTAL_ALLOC_COUNT] = heap->allocated.count,
        [HEAP_TOTAL_ALLOC_BYTES] = heap->allocated.bytes,
        [HEAP_TOTAL_LEAK_COUNT] = heap->live.count, [HEAP_TOTAL_LEAK_BYTES] = heap->live.bytes,
        [HEAP_TOTAL_PEAK_BYTES] = heap->peak_bytes);
}

static void forget_process(void *state, void *process_state)
{
    (void)state;
    ProcessHeap *heap = process_state;
    block_map_clear(&heap->blocks);
    g_tree_unref(heap->mappings);
    g_free(heap);
}

static void forget_thread(void *state, void *thread_state)
{
    (void)state;
    g_free(thread_state);
}

static bool is_wanted(const Session *session)
{
    return session->options->heap_interval_bytes;
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    int interval = session->options->heap_interval_bytes;
    settings->heap_interval_bytes = (uint64_t)interval;
    HeapTracer *tracer = g_new(HeapTracer, 1);
    *tracer = (HeapTracer){session, writer_table(session->writer, &heap_events_table),
                           interval == HEAP_EXACT ? 0 : (uint64_t)interval};
    writer_table(session->writer, &heap_totals_table);
    if (tracer->interval_bytes) {
        note_setting(session->writer, HEAP_INTERVAL_SETTING, "%d", interval);
        note_warning(session->writer,
                     "heap figures are estimates, from one sample in every %d bytes on average; "
                     "--heap alone counts exactly",
                     interval);
    }
    return tracer;
}

const RuntimeHandler heap_tracer_handler = {
    .subject = "heap",
    .first_kind = RECORD_ALLOCATE,
    .last_kind = RECORD_OWN_ALLOCATOR,
    .is_wanted = is_wanted,
    .open = open_tracer,
    .take = take,
    .close = g_free,
    .forget_process = forget_process,
    .forget_thread = forget_thread,
    .end_process = end_process,
};
