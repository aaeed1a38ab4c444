/* Matches each free with its allocation, so that the file needs no addresses. */
#include "base/page.h"
#include "format/notes.h"
#include "record/heap/live_blocks.h"
#include "record/heap/mapped_ranges.h"
#include "record/link/runtime_handler.h"
#include "record/link/rust_signs.h"
#include "tables/heap.h"

#define HOT static inline __attribute__((always_inline))

enum { MAX_WAITING = 32, RUN_PREFETCH_BYTES = 768 };

/* A RECORD_ALLOCATE. That of a free lacks the size. */
typedef struct BlockCall {
    Record header;
    BlockRecord block;
} BlockCall;

typedef struct ProcessHeap {
    uint32_t process;
    bool is_forked;
    LiveBlocks blocks;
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

typedef struct Call {
    ProcessHeap *heap;
    uint64_t time;
    uint64_t address;
    uint64_t size;
    uint32_t thread;
    uint32_t stack;
    RecordKind kind;
} Call;

typedef struct HeapTracer {
    Session *session;
    TableWriter *events;
    uint64_t interval_bytes; /* 0 if tracing is exact */
    uint64_t last_id;
    RowBuffer *rows; /* of `events` */
    /* Allocations and frees wait here while their part of the map comes into the cache. */
    size_t waiting_count;
    Call waiting[MAX_WAITING];
    BuiltInRuntimes *allocators;
} HeapTracer;

/* `origin` is the id of the row that this one undoes, or 0. Returns the new row's id. */
HOT uint64_t write_event(HeapTracer *tracer, const Call *call, HeapChange change, uint64_t size,
                         uint64_t origin)
{
    uint64_t id = ++tracer->last_id;
    RowBuffer *rows = tracer->rows;
    size_t row = rows->count++;
    rows->columns[HEAP_EVENT_TIME][row] = call->time;
    rows->columns[HEAP_EVENT_ID][row] = id;
    rows->columns[HEAP_EVENT_PROCESS][row] = call->heap->process;
    rows->columns[HEAP_EVENT_THREAD][row] = call->thread;
    rows->columns[HEAP_EVENT_STACK][row] = call->stack;
    rows->columns[HEAP_EVENT_CHANGE][row] = change;
    rows->columns[HEAP_EVENT_SIZE][row] = size;
    rows->columns[HEAP_EVENT_BACK][row] = origin ? id - origin : 0;
    if (G_UNLIKELY(row + 1 == BULK_CHUNK_ROWS))
        table_writer_put(tracer->events);
    return id;
}

HOT void release(HeapTracer *tracer, const Call *call, Block block, bool is_temporary)
{
    ProcessHeap *heap = call->heap;
    /* Unknown blocks are to be expected where they are sampled, skipped or inherited. */
    if (!block.id) {
        if (!tracer->interval_bytes && !heap->is_forked && !tracer->session->was_paused)
            write_event(tracer, call, HEAP_FREE, 0, 0);
        return;
    }
    BlockWeight weight = block_weight(block.id, block.size, tracer->interval_bytes);
    heap->live.count -= weight.count;
    heap->live.bytes -= weight.bytes;
    write_event(tracer, call, is_temporary ? HEAP_FREE_TEMPORARY : HEAP_FREE, 0, block.id);
}

HOT void allocate(HeapTracer *tracer, const Call *call)
{
    ProcessHeap *heap = call->heap;
    uint64_t size = call->size;
    Block old = live_blocks_put(&heap->blocks, (Block){call->address, tracer->last_id + 1, size});
    if (G_UNLIKELY(old.id)) {
        /* It was freed by a function that has no hook. That row takes the id that was next. */
        Call unseen = {.time = call->time, .heap = heap};
        release(tracer, &unseen, old, false);
        live_blocks_put(&heap->blocks, (Block){call->address, tracer->last_id + 1, size});
    }
    uint64_t id = write_event(tracer, call, HEAP_ALLOCATE, size, 0);
    BlockWeight weight = block_weight(id, size, tracer->interval_bytes);
    heap->allocated.count += weight.count;
    heap->allocated.bytes += weight.bytes;
    heap->live.count += weight.count;
    heap->live.bytes += weight.bytes;
    heap->peak_bytes = MAX(heap->peak_bytes, heap->live.bytes);
}

static void resize(HeapTracer *tracer, const Call *call, void **thread_state)
{
    if (!*thread_state)
        *thread_state = g_new0(Resize, 1);
    Resize *pending = *thread_state;
    if (call->kind == RECORD_RESIZE || call->kind == RECORD_RESIZE_TEMPORARY) {
        *pending = (Resize){live_blocks_take(&call->heap->blocks, call->address),
                            call->kind == RECORD_RESIZE_TEMPORARY};
        return;
    }
    Block block = pending->block;
    pending->block.id = 0;
    if (call->kind == RECORD_RESIZE_DONE)
        release(tracer, call, block, pending->is_temporary);
    else if (block.id)
        live_blocks_put(&call->heap->blocks, block);
}

/* A new mapping replaces whatever was in its pages. */
static void map_or_unmap(HeapTracer *tracer, const Call *call)
{
    MappedRanges *mappings = call->heap->mappings;
    uint64_t start = call->address;
    uint64_t end = start + ((call->size + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES);
    uint64_t id;
    for (uint64_t bytes; (bytes = mapped_ranges_cut(mappings, start, end, &id));)
        write_event(tracer, call, HEAP_UNMAP, bytes, id);
    if (call->kind == RECORD_MAP && !tracer->session->is_paused)
        mapped_ranges_add(mappings, start, start + call->size,
                          write_event(tracer, call, HEAP_MAP, call->size, 0));
}

static void catch_up(void *state)
{
    HeapTracer *tracer = state;
    for (size_t i = 0; i < tracer->waiting_count; i++) {
        const Call *call = &tracer->waiting[i];
        if (call->kind != RECORD_ALLOCATE)
            release(tracer, call, live_blocks_take(&call->heap->blocks, call->address),
                    call->kind == RECORD_FREE_TEMPORARY);
        else if (!tracer->session->is_paused)
            allocate(tracer, call);
    }
    tracer->waiting_count = 0;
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
        *heap = (ProcessHeap){event->process, event->is_forked, .mappings = mapped_ranges_new()};
        *event->process_state = heap;
    }
    return *event->process_state;
}

static __attribute__((noinline)) void take_rare(HeapTracer *tracer, const RuntimeEvent *event,
                                                Call call)
{
    catch_up(tracer);
    if (call.kind == RECORD_OWN_ALLOCATOR)
        warn_of_own_allocator(tracer, event);
    else if (call.kind == RECORD_UNHOOKED_LIBRARY)
        note_warning(tracer->session->writer,
                     "%.*s was loaded with RTLD_DEEPBIND or dlmopen, so kymo cannot see its own "
                     "calls of malloc and free; load it with plain dlopen",
                     (int)cursor_left(&event->body), (const char *)event->body.at);
    else if (call.kind == RECORD_MAP || call.kind == RECORD_UNMAP)
        map_or_unmap(tracer, &call);
    else
        resize(tracer, &call, event->thread_state);
}

HOT void enqueue(HeapTracer *tracer, Call call)
{
    tracer->waiting[tracer->waiting_count] = call;
    live_blocks_prefetch(&call.heap->blocks, call.address);
    if (++tracer->waiting_count == MAX_WAITING)
        catch_up(tracer);
}

static void take(void *state, RuntimeEvent *event)
{
    Cursor body = event->body;
    uint64_t address = cursor_u64(&body);
    Call call = {heap_of(event), event->time,  address,    cursor_u64(&body),
                 event->thread,  event->stack, event->kind};
    if (call.kind > RECORD_FREE_TEMPORARY)
        take_rare(state, event, call);
    else
        enqueue(state, call);
}

static size_t take_run(void *state, RecordRun *run)
{
    const RecordRun given = *run;
    if (!given.process_state || !given.stacks)
        return 0;
    const uint8_t *at = given.records.at;
    uint64_t time = given.time;
    while ((size_t)(given.records.end - at) >= sizeof(BlockCall)) {
        const volatile BlockCall *record = (const void *)at;
        __builtin_prefetch(at + RUN_PREFETCH_BYTES);
        RecordKind kind = record->header.kind;
        uint64_t ticks = record->header.ticks;
        uint32_t token = record->header.stack;
        size_t size = record->header.size;
        if (kind < RECORD_ALLOCATE || kind > RECORD_FREE_TEMPORARY || ticks > given.last_ticks ||
            token > STACK_TOKENS ||
            size != sizeof(BlockCall) - (kind != RECORD_ALLOCATE) * sizeof(uint64_t))
            break;
        time = MAX(time, tick_clock_time(given.clock, ticks));
        enqueue(state, (Call){given.process_state, time, record->block.address, record->block.size,
                              given.thread, given.stacks[token], kind});
        at += size;
    }
    run->time = time;
    return (size_t)(at - given.records.at);
}

static void end_process(void *state, void *process_state, uint64_t time)
{
    HeapTracer *tracer = state;
    ProcessHeap *heap = process_state;
    write_event(tracer, &(Call){heap, time}, HEAP_END, 0, 0);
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
    live_blocks_clear(&heap->blocks);
    g_tree_unref(heap->mappings);
    g_free(heap);
}

static void forget_thread(void *state, void *thread_state)
{
    (void)state;
    g_free(thread_state);
}

static SourceNeed need(const Session *session)
{
    return session->options->heap_interval_bytes ? NEED_PRELOAD : NEED_NOTHING;
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    int interval = session->options->heap_interval_bytes;
    settings->heap_interval_bytes = (uint64_t)interval;
    HeapTracer *tracer = g_new(HeapTracer, 1);
    *tracer = (HeapTracer){session, writer_table(session->writer, &heap_events_table),
                           interval == HEAP_EXACT ? 0 : (uint64_t)interval};
    tracer->allocators = built_in_runtimes_watch(session, &rust_allocator_signs);
    tracer->rows = table_writer_open_bulk(tracer->events);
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

static void close_tracer(void *state)
{
    built_in_runtimes_free(((HeapTracer *)state)->allocators);
    g_free(state);
}

const RuntimeHandler heap_tracer_handler = {
    .subject = "heap",
    .option = "--heap",
    .survivor_warning = "was still running when the recording ended, so every block that it held "
                        "then counts as a leak; record it to its end",
    .first_kind = RECORD_ALLOCATE,
    .last_kind = RECORD_OWN_ALLOCATOR,
    .need = need,
    .open = open_tracer,
    .take = take,
    .take_run = take_run,
    .close = close_tracer,
    .forget_process = forget_process,
    .forget_thread = forget_thread,
    .end_process = end_process,
    .catch_up = catch_up,
};
