/* Turns transfers into the gaps, waits and latencies of streams, and the work of stages. */
#include "analysis/pipeline/pipeline_parts.h"

/* A stage that never sends on what it gets would otherwise fill the memory. */
enum { MAX_TRACKED_ITEMS = 1 << 16 };

/* When a frame or buffer was last seen; zeroed if it never was. */
typedef struct LastSeen {
    uint64_t time;
    const Stage *first_stage; /* that sent it as a frame, or NULL */
    uint64_t first_time;
} LastSeen;

typedef struct Transfer {
    Pipeline *pipeline;
    Component *component;
    TransferUnit unit;
    uint64_t address;
    uint64_t size;
    bool counts;
} Transfer;

void stream_free(void *stream)
{
    g_hash_table_unref(((StageStream *)stream)->in_flight);
    g_free(stream);
}

static void *stream_key(const Stage *peer, bool is_output, TransferUnit unit)
{
    return GSIZE_TO_POINTER((size_t)peer->index << 2 | (size_t)unit << 1 | is_output);
}

static StageStream *stream_of(const Transfer *transfer, Stage *peer, bool is_output)
{
    Stage *stage = transfer->component->stage;
    void *key = stream_key(peer, is_output, transfer->unit);
    StageStream *stream = g_hash_table_lookup(stage->streams_by_key, key);
    if (stream)
        return stream;
    stream = g_new(StageStream, 1);
    *stream = (StageStream){stage, peer, is_output, transfer->unit,
                            .in_flight = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_hash_table_insert(stage->streams_by_key, key, stream);
    g_ptr_array_add(transfer->pipeline->streams, stream);
    g_ptr_array_add(stage->streams, stream);
    g_ptr_array_add(peer->peer_streams, stream);
    transfer->pipeline->has_frames |= transfer->unit == UNIT_FRAME;
    return stream;
}

static void put_item(GHashTable *items, uint64_t address, LastSeen item)
{
    if (g_hash_table_size(items) == MAX_TRACKED_ITEMS)
        g_hash_table_remove_all(items);
    if (address)
        g_hash_table_insert(items, GSIZE_TO_POINTER(address), g_memdup2(&item, sizeof item));
}

static LastSeen take_item(GHashTable *items, uint64_t address)
{
    g_autofree void *item = NULL;
    g_hash_table_steal_extended(items, GSIZE_TO_POINTER(address), NULL, &item);
    return item ? *(LastSeen *)item : (LastSeen){0};
}

/* A window ends with an item, so that its rate does not depend on where a grid happens to fall. */
static void add_to_window(const Pipeline *pipeline, StageStream *stream)
{
    uint64_t length = pipeline->time - stream->window_start;
    double gaps = (double)++stream->window_gaps;
    if (length < pipeline->window_ns)
        return;
    StreamSums *sums = &stream->sums;
    sums->window_count++;
    sums->window_ns += length;
    sums->window_gaps += stream->window_gaps;
    sums->window_squares += gaps * gaps / (double)length;
    stream->window_start = pipeline->time;
    stream->window_gaps = 0;
}

static void count_item(const Transfer *transfer, StageStream *stream, LastSeen item)
{
    if (!transfer->counts)
        return;
    uint64_t time = transfer->pipeline->time;
    StreamSums *sums = &stream->sums;
    sums->count++;
    if (stream->last_time >= stream->stage->steady_since) {
        uint64_t gap = time - stream->last_time;
        sums->gap_count++;
        sums->gap_ns += gap;
        sums->gap_squares += (double)gap * (double)gap;
        sums->gap_bytes += transfer->size;
        add_to_window(transfer->pipeline, stream);
    } else {
        stream->window_start = time;
        stream->window_gaps = 0;
    }
    stream->last_time = time;
    if (item.time)
        spread_add(&sums->latency, (double)(time - item.time));
    if (item.first_stage)
        spread_add(&sums->age, (double)(time - item.first_time));
}

/* Returns when the peer sent it, or 0. */
static uint64_t receive(const Transfer *transfer, Stage *peer)
{
    Pipeline *pipeline = transfer->pipeline;
    Component *component = transfer->component;
    Stage *stage = component->stage;
    StageStream *stream = stream_of(transfer, peer, false);
    const StageStream *other_end =
        g_hash_table_lookup(peer->streams_by_key, stream_key(stage, true, transfer->unit));
    LastSeen item = other_end ? take_item(other_end->in_flight, transfer->address) : (LastSeen){0};
    count_item(transfer, stream, item);
    if (component->is_waiting) {
        if (transfer->counts)
            stream->sums.wait_ns +=
                pipeline->time - MAX(component->request_time, stage->steady_since);
        component_change(pipeline, component, component->phase, false);
    }
    stage->has_inputs = true;
    stage->has_matched_inputs |= item.time != 0;
    put_item(stage->held, transfer->address,
             (LastSeen){pipeline->time, item.first_stage, item.first_time});
    return item.time;
}

static void send(const Transfer *transfer, Stage *peer)
{
    uint64_t time = transfer->pipeline->time;
    const Stage *stage = transfer->component->stage;
    StageStream *stream = stream_of(transfer, peer, true);
    /* It stays held, as it may go to several peers. */
    const LastSeen *held = g_hash_table_lookup(stage->held, GSIZE_TO_POINTER(transfer->address));
    LastSeen item = held ? *held : (LastSeen){0};
    if (transfer->unit != UNIT_FRAME || item.first_stage == stage)
        item.first_stage = NULL;
    count_item(transfer, stream, item);
    if (transfer->unit == UNIT_FRAME && !item.first_stage)
        item = (LastSeen){time, stage, time};
    item.time = time;
    if (peer->component_count)
        put_item(stream->in_flight, transfer->address, item);
}

/* The time since a thread's last transfer was the work of the stage that had just received
 * something there, or else of the one that reports now. Before a receipt it was a wait, unless the
 * item had been sent already. `ready_time` is when the stage could begin. */
static void charge_worker(const Transfer *transfer, Worker *worker, uint64_t ready_time)
{
    const Pipeline *pipeline = transfer->pipeline;
    Stage *stage = transfer->component->stage;
    bool changes_hands = worker->last_time && worker->stage != stage;
    if (changes_hands)
        worker->is_shared = worker->stage->shares_thread = stage->shares_thread = true;
    Stage *owner = changes_hands && worker->has_received ? worker->stage : stage;
    if (worker->last_time && stage_is_steady(pipeline, owner)) {
        uint64_t start = MAX(worker->last_time, owner->steady_since);
        owner->sums.work_ns += pipeline->time - MAX(start, owner == stage ? ready_time : 0);
        owner->sums.cpu_ns += worker->unclaimed_cpu_ns;
    }
    *worker = (Worker){stage, pipeline->time, .is_shared = worker->is_shared};
}

void pipeline_take_transfer(Pipeline *pipeline, Component *component, Worker *worker,
                            const uint64_t *row)
{
    Transfer transfer = {pipeline,
                         component,
                         row[TRANSFER_UNIT] == UNIT_FRAME ? UNIT_FRAME : UNIT_BUFFER,
                         row[TRANSFER_ADDRESS],
                         row[TRANSFER_SIZE],
                         component->phase == PHASE_STEADY && !pipeline->is_paused};
    uint64_t action = row[TRANSFER_ACTION];
    uint64_t ready_time = 0;
    if (action == TRANSFER_REQUESTED && !component->is_waiting) {
        component->stage->makes_requests = true;
        component->request_time = pipeline->time;
        component_change(pipeline, component, component->phase, true);
    } else if (action == TRANSFER_RECEIVED || action == TRANSFER_PASSED) {
        bool was_waiting = component->is_waiting;
        uint64_t sent_time = receive(
            &transfer,
            pipeline_stage(pipeline,
                           row[action == TRANSFER_PASSED ? TRANSFER_SOURCE : TRANSFER_PEER]));
        ready_time = was_waiting || !sent_time ? pipeline->time : sent_time;
    } else if (action == TRANSFER_DROPPED) {
        component->stage->sums.drops += transfer.counts;
    }
    if (action == TRANSFER_SENT || action == TRANSFER_PASSED)
        send(&transfer, pipeline_stage(pipeline, row[TRANSFER_PEER]));
    charge_worker(&transfer, worker, ready_time);
    worker->has_received = action == TRANSFER_RECEIVED;
}
