/* Opens the channel and its handlers, and paces the drains. */
#include "record/link/runtime_link.h"

#include "base/clock.h"
#include "format/notes.h"
#include "record/link/doorbell.h"
#include "record/link/ring_merger.h"
#include "record/link/runtime_preload.h"
#include "record/link/runtime_stacks.h"
#include "record/samplers/timer_sampler.h"
#include "util/failure.h"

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
    int library_fd;
    SkipReason skip_reason; /* of the command itself */
    bool preloads;
    bool has_drained;
    uint64_t noted_losses;
    uint64_t drain_time;
    RingMerger merger;
} RuntimeLink;

static void read_until(void *state, uint64_t time)
{
    ring_merger_read_until(&((RuntimeLink *)state)->merger, time);
}

/* Perf's records are read first, so a thread's own must be read before it is forgotten. */
static void on_thread_ending(void *state, Thread *thread, uint64_t time)
{
    (void)thread;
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
                     (double)MAX(link->merger.most_unread_bytes, 1);
    bool is_hurrying =
        link->merger.most_unread_bytes >= CHANNEL_PAGE_BYTES && fill_ns < HURRIED_DRAIN_DELAY_NS;
    if (is_hurrying)
        session_drain_within(link->session, MAX((uint64_t)fill_ns, LEAST_DRAIN_DELAY_NS));
    if (link->channel->is_hurrying != is_hurrying)
        __atomic_store_n(&link->channel->is_hurrying, is_hurrying, __ATOMIC_RELAXED);
    link->drain_time = time;
    link->merger.most_unread_bytes = 0;
}

static void drain(void *state, uint64_t time)
{
    RuntimeLink *link = state;
    link->has_drained = true;
    doorbell_listen(&link->doorbell);
    if (ring_merger_read_until(&link->merger, time))
        session_drain_within(link->session, ACTIVE_DRAIN_DELAY_NS);
    keep_pace(link, time);
    /* A sweep may free a feed that the queue holds. */
    link->merger.gather_time = 0;
    peers_sweep(&link->merger.peers, link->merger.last_time, false);
    note_losses(link);
}

static void settle(void *state, uint64_t time)
{
    const Peers *peers = &((RuntimeLink *)state)->merger.peers;
    for (size_t i = 0; i < peers->handler_count; i++)
        if (peers->handlers[i].handler->settle)
            peers->handlers[i].handler->settle(peers->handlers[i].state, time);
}

static void renew_stacks(void *state, StackWriter *stacks)
{
    const GPtrArray *feeds = ((RuntimeLink *)state)->merger.peers.feeds;
    for (guint i = 0; i < feeds->len; i++)
        runtime_stacks_renew(feeds->pdata[i], stacks);
}

static void warn_of_gaps(RuntimeLink *link)
{
    Writer *writer = link->session->writer;
    const Channel *channel = link->channel;
    if (link->merger.peers.damaged_pages)
        note_loss(writer, "channel pages that the program wrote over",
                  link->merger.peers.damaged_pages);
    if (channel->unseen_threads || channel->homeless_threads)
        note_warning(writer,
                     "%" G_GUINT64_FORMAT " threads got no ring or no memory, so kymo cannot see "
                     "their %s; run fewer than %d at a time, and raise 'ulimit -v'",
                     MAX(channel->unseen_threads, channel->homeless_threads), link->merger.subjects,
                     CHANNEL_RINGS / 2);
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
                     link->merger.subjects);
    if (link->preloads && link->has_drained && !link->merger.peers.has_seen_any &&
        link->skip_reason == SKIP_NONE)
        warn_of_skip(writer, SKIP_NONE, link->session->options->command[0], link->merger.subjects);
}

static void close_link(void *state)
{
    RuntimeLink *link = state;
    tasks_stop_observing(link->session->tasks, link);
    peers_sweep(&link->merger.peers, link->merger.last_time, true);
    peers_clear(&link->merger.peers, link->merger.last_time);
    for (size_t i = 0; i < link->merger.peers.handler_count; i++)
        link->merger.peers.handlers[i].handler->close(link->merger.peers.handlers[i].state);
    warn_of_gaps(link);
    doorbell_close(&link->doorbell);
    channel_close(link->channel);
    if (link->library_fd >= 0)
        close(link->library_fd);
    g_free(link->merger.subjects);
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
    Peers *peers = &link->merger.peers;
    GString *subjects = g_string_new(NULL);
    link->preloads = !is_optional(link->session);
    for (const RuntimeHandler *const *entry = all_runtime_handlers; *entry; entry++) {
        const RuntimeHandler *handler = *entry;
        if (!handler->is_wanted(link->session))
            continue;
        peers->handlers[peers->handler_count++] =
            (OpenHandler){handler, handler->open(link->session, &link->channel->settings)};
        for (RecordKind kind = handler->first_kind; kind <= handler->last_kind; kind++)
            link->merger.handler_of[kind] = (uint8_t)peers->handler_count;
        if (link->preloads && handler->needs_no_preload)
            continue;
        g_string_append_printf(subjects, "%s%s", subjects->len ? " or " : "", handler->subject);
    }
    link->merger.subjects = g_string_free(subjects, false);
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
    *link = (RuntimeLink){
        session, channel, doorbell_for(channel), .library_fd = -1,
        .merger = {session, tick_clock_new(), resolver_stack_writer(session->resolver)}};
    channel->counts_cycles = link->merger.clock.counts_cycles;
    channel->settings.times_user_only = timer_can_interrupt_calls();
    channel->only_parent = session->options->omits_children ? getpid() : 0;
    peers_init(&link->merger.peers, session, channel);
    open_handlers(link);
    if (link->preloads && !runtime_preload(session, channel, link->merger.subjects,
                                           &link->library_fd, &link->skip_reason, error)) {
        close_link(link);
        return NULL;
    }
    session_watch(session, link->doorbell.fd);
    session->read_runtime = read_until;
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
