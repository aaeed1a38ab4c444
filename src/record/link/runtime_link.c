/* Opens the channel and its handlers, and paces the drains. */
#include "record/link/runtime_link.h"

#include "base/clock.h"
#include "channel/time_offset.h"
#include "format/notes.h"
#include "record/link/doorbell.h"
#include "record/link/handler_options.h"
#include "record/link/ring_merger.h"
#include "record/link/runtime_preload.h"
#include "record/link/runtime_stacks.h"
#include "util/failure.h"

#include <errno.h>
#include <unistd.h>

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
    uint64_t outsiders; /* tasks that the runtime could not follow */
    uint64_t drain_time;
    RingMerger merger;
} RuntimeLink;

static void read_until(void *state, uint64_t time)
{
    ring_merger_read_until(&((RuntimeLink *)state)->merger, time);
}

static bool lags_behind(void *state, const Thread *thread)
{
    const GPtrArray *feeds = ((RuntimeLink *)state)->merger.peers.feeds;
    for (guint i = 0; i < feeds->len; i++) {
        const Feed *feed = feeds->pdata[i];
        /* A copy, since the merger's queue goes by what it last took in. */
        RingReader reader = feed->reader;
        if (feed->tid == thread->tid && ring_refresh(&reader))
            return true;
    }
    return false;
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
    bool is_in_storm = link->session->is_in_storm;
    bool is_filling = link->merger.most_unread_bytes >= CHANNEL_PAGE_BYTES &&
                      (fill_ns < HURRIED_DRAIN_DELAY_NS || is_in_storm);
    if (is_filling)
        session_drain_within(link->session, MAX((uint64_t)fill_ns, LEAST_DRAIN_DELAY_NS));
    bool is_hurrying = is_filling || is_in_storm;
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
        session_drain_within(link->session, 2 * session_rest_ns(link->session, time));
    keep_pace(link, time);
    /* A sweep may free a feed that the queue holds. */
    link->merger.gather_time = 0;
    peers_sweep(&link->merger.peers, link->merger.last_time, false);
    note_losses(link);
    const Channel *channel = link->channel;
    uint64_t outsiders = __atomic_load_n(&channel->foreign_processes, __ATOMIC_RELAXED) +
                         __atomic_load_n(&channel->unseen_threads, __ATOMIC_RELAXED);
    link->session->has_task_news |= outsiders != link->outsiders;
    link->outsiders = outsiders;
    link->session->has_debugger |= __atomic_load_n(&channel->has_tracer, __ATOMIC_RELAXED);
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
    if (!link->merger.tells_of_skips)
        return;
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
        warn_of_skip(writer, SKIP_NONE, link->session->options->target.command[0],
                     link->merger.subjects);
}

static void close_link(void *state)
{
    RuntimeLink *link = state;
    observers_remove(&link->session->observers, link);
    peers_sweep(&link->merger.peers, link->merger.last_time, true);
    peers_clear(&link->merger.peers, link->merger.last_time);
    for (size_t i = 0; i < link->merger.peers.handler_count; i++) {
        const OpenHandler *open = &link->merger.peers.handlers[i];
        if (open->handler->close)
            open->handler->close(open->state);
    }
    warn_of_gaps(link);
    doorbell_close(&link->doorbell);
    channel_close(link->channel);
    if (link->library_fd >= 0)
        close(link->library_fd);
    g_free(link->merger.subjects);
    g_free(link);
}

/* Returns the first handler that needs as much, or NULL. */
static const RuntimeHandler *first_to_need(const Session *session, SourceNeed need)
{
    const RuntimeHandler *const *handler = all_runtime_handlers;
    while (*handler && handler_need(*handler, session) < need)
        handler++;
    return *handler;
}

static bool is_wanted(const Session *session)
{
    return first_to_need(session, NEED_CHANNEL);
}

static bool is_optional(const Session *session)
{
    return !first_to_need(session, NEED_PRELOAD);
}

static void open_handlers(RuntimeLink *link)
{
    Session *session = link->session;
    Peers *peers = &link->merger.peers;
    ChannelSettings *settings = &link->channel->settings;
    GString *subjects = g_string_new(NULL);
    link->preloads = first_to_need(session, NEED_PRELOAD_IF_ABLE);
    for (const RuntimeHandler *const *entry = all_runtime_handlers; *entry; entry++) {
        const RuntimeHandler *handler = *entry;
        SourceNeed need = handler_need(handler, session);
        if (need == NEED_NOTHING)
            continue;
        peers->handlers[peers->handler_count++] =
            (OpenHandler){handler, handler->open(session, settings)};
        for (RecordKind kind = handler->first_kind; kind <= handler->last_kind; kind++) {
            link->merger.handler_of[kind] = (uint8_t)peers->handler_count;
            settings->wanted[kind] = need >= NEED_PRELOAD_IF_ABLE;
        }
        for (const RecordKind *kind = handler->dropped_in_pause; kind && *kind; kind++)
            link->merger.is_dropped_in_pause[*kind] = true;
        if (need == NEED_PRELOAD)
            g_string_append_printf(subjects, "%s%s", subjects->len ? " or " : "", handler->subject);
    }
    link->merger.tells_of_skips = subjects->len || !link->preloads;
    link->merger.subjects =
        g_string_free(subjects->len ? subjects : g_string_append(subjects, "own events"), false);
    observers_add(
        &session->observers,
        (CpuObserver){.before_sample = read_until, .lags_behind = lags_behind, .context = link});
}

static bool may_preload(const Session *session, GError **error)
{
    const RuntimeHandler *handler = first_to_need(session, NEED_PRELOAD);
    if (!handler)
        return true;
    g_autofree char *flag = g_strconcat("--", handler->flags[0].name, NULL);
    return session_may_preload(session, handler->option ? handler->option : flag, error);
}

static bool check_handlers(const Session *session, GError **error)
{
    for (const RuntimeHandler *const *handler = all_runtime_handlers; *handler; handler++)
        if ((*handler)->check && handler_need(*handler, session) != NEED_NOTHING &&
            (!may_preload(session, error) || !(*handler)->check(session, error)))
            return false;
    return true;
}

static void edit_command(const RuntimeLink *link)
{
    const Peers *peers = &link->merger.peers;
    for (size_t i = 0; !link->session->command && i < peers->handler_count; i++)
        if (peers->handlers[i].handler->edit_command)
            link->session->command = peers->handlers[i].handler->edit_command(
                peers->handlers[i].state, link->channel->runtime_path);
}

static void *open_link(Session *session, GError **error)
{
    if (!may_preload(session, error))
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
    channel->time_offset_ns = channel->counts_cycles ? 0 : own_time_offset_ns();
    channel->only_parent = session->options->target.omits_children ? getpid() : 0;
    peers_init(&link->merger.peers, session, channel);
    open_handlers(link);
    if (link->preloads &&
        !runtime_preload(session, channel, &link->library_fd, &link->skip_reason, error)) {
        close_link(link);
        return NULL;
    }
    if (link->skip_reason != SKIP_NONE && link->merger.tells_of_skips)
        warn_of_skip(session->writer, link->skip_reason, session->options->target.command[0],
                     link->merger.subjects);
    if (link->skip_reason != SKIP_NONE && session->has_timers && !session->has_switches &&
        session->options->sampler == SAMPLER_AUTO)
        note_setting(session->writer, "sampler", "ptrace");
    session->has_timers &= link->skip_reason == SKIP_NONE;
    session_watch(session, link->doorbell.fd);
    if (g_environ_getenv(session->environment, CHANNEL_VARIABLE) && link->skip_reason == SKIP_NONE)
        edit_command(link);
    return link;
}

const Source runtime_link_source = {
    .is_wanted = is_wanted,
    .check = check_handlers,
    .open = open_link,
    .drain = drain,
    .close = close_link,
    .is_optional = is_optional,
    .settle = settle,
    .renew_stacks = renew_stacks,
};
