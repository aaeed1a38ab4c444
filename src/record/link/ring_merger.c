/* Keeps the rings in a heap, by the time of each one's next record. */
#include "record/link/ring_merger.h"

#include "base/clock.h"
#include "record/link/runtime_preload.h"
#include "record/link/runtime_stacks.h"

static void take_skip(RingMerger *merger, const Peer *peer, Cursor body)
{
    uint64_t skip_reason = cursor_u64(&body);
    g_autofree char *program = g_strndup((const char *)body.at, cursor_left(&body));
    merger->session->has_task_news = true;
    if (skip_reason < SKIP_REASON_COUNT && merger->tells_of_skips)
        warn_of_skip(merger->session->writer, (SkipReason)skip_reason,
                     *program ? program : peer->name, merger->subjects);
}

/* Whether the ring is that of a timer which only finds the callers of the kernel. A stop may walk a
 * stack that such a timer cannot. */
static bool seeks_only_callers(const RingMerger *merger, const Feed *feed)
{
    const Thread *thread = tasks_find(merger->session->tasks, feed->tid);
    return merger->session->lacks_kernel && !feed->has_started && thread &&
           !thread->account.is_timed;
}

static void take_core_record(RingMerger *merger, Feed *feed, Cursor body, uint64_t time)
{
    RecordKind kind = feed->next.kind;
    if (kind != RECORD_PROCESS_START && kind != RECORD_THREAD_START && !feed->thread)
        peers_identify(&merger->peers, feed, time);
    if (kind == RECORD_FRAMES)
        runtime_stacks_define(merger->session, feed, body, time, seeks_only_callers(merger, feed));
    else if (kind == RECORD_CODE)
        runtime_stacks_map(merger->session, feed->peer, body, time);
    else if (kind == RECORD_SKIP)
        take_skip(merger, feed->peer, body);
    else
        peers_take(&merger->peers, feed, body, time);
}

static inline void take_record(RingMerger *merger, Feed *feed)
{
    const Record *record = &feed->next;
    uint64_t time = MAX(merger->last_time, tick_clock_time(&merger->clock, record->ticks));
    merger->last_time = time;
    Cursor body = {feed->body, feed->body + record->size - sizeof *record};
    if (record->kind < RECORD_FIRST_OF_SOURCES) {
        take_core_record(merger, feed, body, time);
        return;
    }
    if (!merger->handler_of[record->kind] ||
        (G_UNLIKELY(merger->session->is_paused) && merger->is_dropped_in_pause[record->kind]))
        return;
    if (!feed->thread)
        peers_identify(&merger->peers, feed, time);
    size_t index = merger->handler_of[record->kind] - 1U;
    Peer *peer = feed->peer;
    if (G_UNLIKELY(peer->exit_time))
        peer->exit_time = time;
    RuntimeEvent event = {
        .kind = record->kind,
        .time = time,
        .ticks = record->ticks,
        .ns_per_tick = merger->clock.ns_per_tick,
        .process = peer->process,
        .thread = feed->thread,
        .stack = runtime_stacks_get(feed, record->stack),
        .body = body,
        .pid = peer->pid,
        .tid = feed->tid,
        .is_forked = peer->is_forked,
        .space = peer->space,
        .process_state = &peer->states[index],
        .thread_state = &feed->states[index],
        .ring = feed->reader.ring,
    };
    const OpenHandler *open = &merger->peers.handlers[index];
    if (G_UNLIKELY(peer->space->attachments->places) && event.stack &&
        !open->handler->provides_frames) {
        StackOrigin origin = runtime_stacks_origin(feed, time);
        stack_writer_lease(merger->stacks, true);
        event.stack = resolver_place(merger->session->resolver, &origin, event.stack);
        stack_writer_lease(merger->stacks, false);
    }
    if (G_UNLIKELY(open->handler->keeps_stacks))
        stack_writer_hold(merger->stacks, event.stack);
    open->handler->take(open->state, &event);
}

/* Returns whether the feed has another record. */
static inline bool peek(Feed *feed)
{
    feed->body = ring_peek(&feed->reader, &feed->next);
    return feed->body;
}

static inline void sift_down(Feed **queue, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && queue[child + 1]->next.ticks < queue[child]->next.ticks;
        if (queue[at]->next.ticks <= queue[child]->next.ticks)
            return;
        Feed *later = queue[at];
        queue[at] = queue[child];
        queue[child] = later;
    }
}

/* Offers a handler what the first feed has before any other feed's next record. Returns whether it
 * took any. */
static inline bool take_run(RingMerger *merger, size_t count, uint64_t limit)
{
    Feed *feed = merger->queue[0];
    size_t index = merger->handler_of[feed->next.kind];
    if (!index-- || !merger->peers.handlers[index].handler->take_run || !feed->thread ||
        feed->peer->exit_time || merger->session->is_paused)
        return false;
    for (size_t i = 1; i < MIN(count, 3); i++)
        limit = MIN(limit, merger->queue[i]->next.ticks);
    RingReader *reader = &feed->reader;
    RecordRun run = {
        .records = {reader->at, reader->end},
        .last_ticks = limit,
        .clock = &merger->clock,
        .time = merger->last_time,
        .process = feed->peer->process,
        .thread = feed->thread,
        .process_state = feed->peer->states[index],
        .thread_state = feed->states[index],
        .stacks = feed->peer->space->attachments->places ? NULL : feed->stacks,
    };
    const OpenHandler *open = &merger->peers.handlers[index];
    size_t size = open->handler->take_run(open->state, &run);
    reader->at += size;
    reader->tail += size;
    merger->last_time = run.time;
    return size;
}

/* Queues each feed that has a record. */
static void gather(RingMerger *merger)
{
    tick_clock_update(&merger->clock);
    merger->gather_time = merger->clock.last.time;
    peers_find_feeds(&merger->peers);
    size_t count = 0;
    for (guint i = 0; i < merger->peers.feeds->len; i++) {
        Feed *feed = merger->peers.feeds->pdata[i];
        if (!ring_refresh(&feed->reader) || !peek(feed))
            continue;
        merger->most_unread_bytes =
            MAX(merger->most_unread_bytes, feed->reader.head - feed->reader.tail);
        if (feed->next.ticks <= merger->clock.last.ticks ||
            feed->next.ticks <= tick_clock_ticks(&merger->clock, clock_now_ns() + NS_PER_SECOND)) {
            merger->queue[count++] = feed;
        } else {
            /* A time in the future would hold the ring up for ever. */
            ring_skip(&feed->reader, &feed->next);
            feed->reader.damaged_pages++;
        }
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(merger->queue, count, i);
    merger->queued_count = count;
}

bool ring_merger_read_until(RingMerger *merger, uint64_t time)
{
    /* One gathering serves all the threads that end in a drain. */
    if (time > merger->gather_time)
        gather(merger);
    uint64_t limit = tick_clock_ticks(&merger->clock, time);
    size_t count = merger->queued_count;
    bool has_records = count && merger->queue[0]->next.ticks <= limit;
    while (count && merger->queue[0]->next.ticks <= limit) {
        Feed *feed = merger->queue[0];
        if (!take_run(merger, count, limit)) {
            take_record(merger, feed);
            ring_skip(&feed->reader, &feed->next);
        }
        if (!peek(feed))
            merger->queue[0] = merger->queue[--count];
        sift_down(merger->queue, count, 0);
    }
    merger->queued_count = count;
    for (size_t i = 0; i < merger->peers.handler_count; i++)
        if (merger->peers.handlers[i].handler->catch_up)
            merger->peers.handlers[i].handler->catch_up(merger->peers.handlers[i].state);
    merger->last_time = MAX(merger->last_time, time);
    return has_records;
}
