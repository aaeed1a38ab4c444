/* Opens the channel, and merges its rings by time. */
#include "record/runtime_link.h"

#include "base/clock.h"
#include "format/failure.h"
#include "format/notes.h"
#include "record/doorbell.h"
#include "record/openmp_tracer.h"
#include "record/runtime_preload.h"
#include "record/runtime_stacks.h"
#include "record/tick_clock.h"

#include <errno.h>
#include <unistd.h>

#define ACTIVE_DRAIN_DELAY_NS (20 * NS_PER_MS)
#define HURRIED_DRAIN_DELAY_NS NS_PER_MS
#define LEAST_DRAIN_DELAY_NS (100 * NS_PER_US)

enum { BYTES_BETWEEN_DRAINS = RING_PAGES / 4 * CHANNEL_PAGE_BYTES };

typedef struct RuntimeLink {
    Session *session;
    Channel *channel;
    Doorbell doorbell;
    TickClock clock;
    Peers peers;
    uint8_t handler_of[RECORD_KIND_COUNT]; /* 1 + an index into the peers' handlers, or 0 */
    char *subjects;
    int library_fd;
    Obstacle obstacle; /* of the command itself */
    bool preloads;
    bool has_drained;
    uint64_t last_time; /* no later event is older */
    uint64_t noted_losses;
    uint64_t gather_time; /* all that was committed before it is in the queue */
    uint64_t drain_time;
    uint64_t most_unread_bytes; /* of any ring, in this drain */
    size_t queued_count;
    StackWriter *stacks;
    Feed *queue[CHANNEL_RINGS]; /* a binary heap, by the time of each feed's next record */
} RuntimeLink;

static void take_obstacle(RuntimeLink *link, Cursor body)
{
    uint64_t obstacle = cursor_u64(&body);
    g_autofree char *program = g_strndup((const char *)body.at, cursor_left(&body));
    if (obstacle < OBSTACLE_COUNT)
        warn_of_obstacle(link->session->writer, (Obstacle)obstacle, program, link->subjects);
}

static void take_core_record(RuntimeLink *link, Feed *feed, Cursor body, uint64_t time)
{
    RecordKind kind = feed->next.kind;
    if (kind != RECORD_PROCESS_START && kind != RECORD_THREAD_START && !feed->thread)
        peers_identify(&link->peers, feed, time);
    if (kind == RECORD_FRAMES)
        runtime_stacks_define(link->session, feed, body, time);
    else if (kind == RECORD_CODE)
        runtime_stacks_map(link->session, feed->peer, body, time);
    else if (kind == RECORD_OBSTACLE)
        take_obstacle(link, body);
    else
        peers_take(&link->peers, feed, body, time);
}

static inline void take_record(RuntimeLink *link, Feed *feed)
{
    const Record *record = &feed->next;
    uint64_t time = MAX(link->last_time, tick_clock_time(&link->clock, record->ticks));
    link->last_time = time;
    Cursor body = {feed->body, feed->body + record->size - sizeof *record};
    if (record->kind < RECORD_FIRST_OF_SOURCES) {
        take_core_record(link, feed, body, time);
        return;
    }
    if (!link->handler_of[record->kind])
        return;
    if (!feed->thread)
        peers_identify(&link->peers, feed, time);
    size_t index = link->handler_of[record->kind] - 1U;
    Peer *peer = feed->peer;
    if (G_UNLIKELY(peer->exit_time))
        peer->exit_time = time;
    RuntimeEvent event = {
        .kind = record->kind,
        .time = time,
        .ticks = record->ticks,
        .ns_per_tick = link->clock.ns_per_tick,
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
    };
    const OpenHandler *open = &link->peers.handlers[index];
    struct OmpTracer *openmp = link->session->openmp;
    if (G_UNLIKELY(openmp) && event.stack && open->state != openmp) {
        stack_writer_lease(link->stacks, true);
        event.stack = openmp_place_stack(openmp, event.thread, event.stack);
        stack_writer_lease(link->stacks, false);
    }
    if (G_UNLIKELY(open->handler->keeps_stacks))
        stack_writer_hold(link->stacks, event.stack);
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

/* Offers the handler what the first feed has before any other feed's next record. */
static void take_run(RuntimeLink *link, size_t count, uint64_t limit)
{
    Feed *feed = link->queue[0];
    RingReader *reader = &feed->reader;
    for (size_t i = 1; i < MIN(count, 3); i++)
        limit = MIN(limit, link->queue[i]->next.ticks);
    const OpenHandler *open = &link->peers.handlers[link->handler_of[RECORD_EVENT] - 1];
    RecordRun run = {{reader->at, reader->end}, limit,       &link->clock, link->last_time,
                     feed->peer->process,       feed->thread};
    size_t size = open->handler->take_run(open->state, &run);
    reader->at += size;
    reader->tail += size;
    link->last_time = run.time;
}

/* Queues each feed that has a record. */
static void gather(RuntimeLink *link)
{
    tick_clock_update(&link->clock);
    link->gather_time = link->clock.last.time;
    peers_find_feeds(&link->peers);
    size_t count = 0;
    for (guint i = 0; i < link->peers.feeds->len; i++) {
        Feed *feed = link->peers.feeds->pdata[i];
        if (!ring_refresh(&feed->reader) || !peek(feed))
            continue;
        link->most_unread_bytes =
            MAX(link->most_unread_bytes, feed->reader.head - feed->reader.tail);
        if (feed->next.ticks <= link->clock.last.ticks ||
            feed->next.ticks <= tick_clock_ticks(&link->clock, clock_now_ns() + NS_PER_SECOND)) {
            link->queue[count++] = feed;
        } else {
            /* A time in the future would hold the ring up for ever. */
            ring_skip(&feed->reader, &feed->next);
            feed->reader.damaged_pages++;
        }
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(link->queue, count, i);
    link->queued_count = count;
}

/* A record of `time` or earlier may still be on its way, but none that another one depends on:
 * a cause is committed before the time of its effect is read. Returns whether there were any. */
static bool read_until(RuntimeLink *link, uint64_t time)
{
    /* One gathering serves all the threads that end in a drain. */
    if (time > link->gather_time)
        gather(link);
    uint64_t limit = tick_clock_ticks(&link->clock, time);
    size_t count = link->queued_count;
    bool has_records = count && link->queue[0]->next.ticks <= limit;
    while (count && link->queue[0]->next.ticks <= limit) {
        Feed *feed = link->queue[0];
        take_record(link, feed);
        ring_skip(&feed->reader, &feed->next);
        if (feed->next.kind == RECORD_EVENT && link->handler_of[RECORD_EVENT])
            take_run(link, count, limit);
        if (!peek(feed))
            link->queue[0] = link->queue[--count];
        sift_down(link->queue, count, 0);
    }
    link->queued_count = count;
    for (size_t i = 0; i < link->peers.handler_count; i++)
        if (link->peers.handlers[i].handler->catch_up)
            link->peers.handlers[i].handler->catch_up(link->peers.handlers[i].state);
    link->last_time = MAX(link->last_time, time);
    return has_records;
}

/* Perf's records are read first, so a thread's own must be read before it is forgotten. */
static void on_thread_ending(void *state, Thread *thread, uint64_t time)
{
    (void)thread;
    read_until(state, time);
}

static void read_for_sample(void *state, uint64_t time)
{
    read_until(state, time);
}

static void note_losses(RuntimeLink *link)
{
    uint64_t lost = __atomic_load_n(&link->channel->lost_records, __ATOMIC_RELAXED);
    if (lost > link->noted_losses)
        note_loss(link->session->writer, "timer samples", lost - link->noted_losses);
    link->noted_losses = lost;
}

/* The busiest thread can fill its ring in less time than the doorbell takes to bring a drain. */
static void keep_pace(RuntimeLink *link, uint64_t time)
{
    double fill_ns = (double)(time - link->drain_time) * BYTES_BETWEEN_DRAINS /
                     (double)MAX(link->most_unread_bytes, 1);
    bool is_hurrying =
        link->most_unread_bytes >= CHANNEL_PAGE_BYTES && fill_ns < HURRIED_DRAIN_DELAY_NS;
    if (is_hurrying)
        session_drain_within(link->session, MAX((uint64_t)fill_ns, LEAST_DRAIN_DELAY_NS));
    if (link->channel->is_hurrying != is_hurrying)
        __atomic_store_n(&link->channel->is_hurrying, is_hurrying, __ATOMIC_RELAXED);
    link->drain_time = time;
    link->most_unread_bytes = 0;
}

static void drain(void *state, uint64_t time)
{
    RuntimeLink *link = state;
    link->has_drained = true;
    doorbell_listen(&link->doorbell);
    if (read_until(link, time))
        session_drain_within(link->session, ACTIVE_DRAIN_DELAY_NS);
    keep_pace(link, time);
    /* A sweep may free a feed that the queue holds. */
    link->gather_time = 0;
    peers_sweep(&link->peers, link->last_time, false);
    note_losses(link);
}

static void settle(void *state, uint64_t time)
{
    const Peers *peers = &((RuntimeLink *)state)->peers;
    for (size_t i = 0; i < peers->handler_count; i++)
        if (peers->handlers[i].handler->settle)
            peers->handlers[i].handler->settle(peers->handlers[i].state, time);
}

static void renew_stacks(void *state, StackWriter *stacks)
{
    const GPtrArray *feeds = ((RuntimeLink *)state)->peers.feeds;
    for (guint i = 0; i < feeds->len; i++)
        runtime_stacks_renew(feeds->pdata[i], stacks);
}

static void warn_of_gaps(RuntimeLink *link)
{
    Writer *writer = link->session->writer;
    const Channel *channel = link->channel;
    if (link->peers.damaged_pages)
        note_loss(writer, "channel pages that the program wrote over", link->peers.damaged_pages);
    if (channel->unseen_threads)
        note_warning(writer,
                     "%" G_GUINT64_FORMAT " threads got no ring or no memory, so kymo cannot see "
                     "their %s; run fewer than %d at a time, and check 'ulimit -v'",
                     channel->unseen_threads, link->subjects, CHANNEL_RINGS / 2);
    if (channel->abandoned_records)
        note_warning(
            writer,
            "signal handlers left %" G_GUINT64_FORMAT
            " traced calls by longjmp, and those calls may be missing; the rest is complete",
            channel->abandoned_records);
    if (channel->foreign_processes)
        note_warning(writer,
                     "some processes ran in another pid namespace, so kymo cannot see their %s; "
                     "run kymo inside it",
                     link->subjects);
    if (link->preloads && link->has_drained && !link->peers.has_seen_any &&
        link->obstacle == OBSTACLE_NONE)
        warn_of_obstacle(writer, OBSTACLE_NONE, link->session->options->command[0], link->subjects);
}

static void close_link(void *state)
{
    RuntimeLink *link = state;
    tasks_stop_observing(link->session->tasks, link);
    peers_sweep(&link->peers, link->last_time, true);
    peers_clear(&link->peers, link->last_time);
    for (size_t i = 0; i < link->peers.handler_count; i++)
        link->peers.handlers[i].handler->close(link->peers.handlers[i].state);
    warn_of_gaps(link);
    doorbell_close(&link->doorbell);
    channel_close(link->channel);
    if (link->library_fd >= 0)
        close(link->library_fd);
    g_free(link->subjects);
    g_free(link);
}

static bool is_wanted(const Session *session)
{
    for (const RuntimeHandler *const *handler = all_runtime_handlers; *handler; handler++)
        if ((*handler)->is_wanted(session))
            return true;
    return false;
}

static bool is_optional(const Session *session)
{
    for (const RuntimeHandler *const *handler = all_runtime_handlers; *handler; handler++)
        if (!(*handler)->needs_no_preload && (*handler)->is_wanted(session))
            return false;
    return true;
}

static void open_handlers(RuntimeLink *link)
{
    Peers *peers = &link->peers;
    GString *subjects = g_string_new(NULL);
    link->preloads = !is_optional(link->session);
    for (const RuntimeHandler *const *entry = all_runtime_handlers; *entry; entry++) {
        const RuntimeHandler *handler = *entry;
        if (!handler->is_wanted(link->session))
            continue;
        peers->handlers[peers->handler_count++] =
            (OpenHandler){handler, handler->open(link->session, &link->channel->settings)};
        for (RecordKind kind = handler->first_kind; kind <= handler->last_kind; kind++)
            link->handler_of[kind] = (uint8_t)peers->handler_count;
        if (link->preloads && handler->needs_no_preload)
            continue;
        g_string_append_printf(subjects, "%s%s", subjects->len ? " or " : "", handler->subject);
    }
    link->subjects = g_string_free(subjects, false);
}

static const char *option_that_preloads(const Session *session)
{
    for (const RuntimeHandler *const *handler = all_runtime_handlers; *handler; handler++)
        if ((*handler)->option && (*handler)->is_wanted(session))
            return (*handler)->option;
    return "this kind of recording";
}

static void *open_link(Session *session, GError **error)
{
    if (!session_may_preload(session, option_that_preloads(session), error))
        return NULL;
    int id;
    Channel *channel = channel_create(&id);
    if (!channel) {
        fail(error,
             "cannot make %zu MiB of System V shared memory for the runtime: %s; check 'ipcs -l' "
             "and 'ulimit -v'",
             sizeof *channel >> 20, g_strerror(errno));
        return NULL;
    }
    RuntimeLink *link = g_new(RuntimeLink, 1);
    *link =
        (RuntimeLink){session, channel, doorbell_for(channel), tick_clock_new(), .library_fd = -1};
    link->stacks = resolver_stack_writer(session->resolver);
    channel->counts_cycles = link->clock.counts_cycles;
    channel->only_parent = session->options->omits_children ? getpid() : 0;
    peers_init(&link->peers, session, channel);
    open_handlers(link);
    if (link->preloads && !runtime_preload(session, channel, id, link->subjects, &link->library_fd,
                                           &link->obstacle, error)) {
        close_link(link);
        return NULL;
    }
    session_watch(session, link->doorbell.fd);
    session->read_runtime = read_for_sample;
    session->link = link;
    if (session->sampler == SAMPLER_PERF)
        tasks_observe(session->tasks, (TaskObserver){NULL, on_thread_ending, link});
    return link;
}

const Source runtime_link_source = {is_wanted,
                                    open_link,
                                    drain,
                                    close_link,
                                    is_optional,
                                    .settle = settle,
                                    .renew_stacks = renew_stacks};
