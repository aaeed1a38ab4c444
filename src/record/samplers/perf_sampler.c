/* The perf sampler: the kernel interrupts the program and copies its registers and stack, and the
 * recorder unwinds them. It also tells the session of every task, mapping and switch. */
#include "format/notes.h"
#include "record/samplers/perf_attach.h"
#include "record/samplers/perf_counters.h"
#include "record/samplers/perf_merger.h"

typedef struct PerfSampler {
    Session *session;
    PerfEvents events;
    PerfMerger *merger;
    uint64_t drain_time;
} PerfSampler;

static void drain(void *state, uint64_t time)
{
    PerfSampler *sampler = state;
    sampler->drain_time = time;
    perf_merger_read_until(sampler->merger, time);
}

/* The runtime can neither enter a running process nor count events. */
static bool is_needed(const Session *session)
{
    return session->options->target.running_pid || session->counters->len;
}

static bool is_wanted(const Session *session)
{
    return is_needed(session) ||
           (session->options->sampler != SAMPLER_TIMER && !session->options->omits_cpu);
}

static bool is_optional(const Session *session)
{
    return session->options->sampler == SAMPLER_AUTO && !is_needed(session);
}

static void *open_sampler(Session *session, GError **error)
{
    PerfEvents events;
    if (!perf_events_open(&events, session->options, session->counters, error)) {
        if (session->options->target.running_pid)
            g_prefix_error(error, "-p needs perf: ");
        return NULL;
    }
    PerfSampler *sampler = g_new0(PerfSampler, 1);
    session->sampler = SAMPLER_PERF;
    session->has_switches = true;
    sampler->session = session;
    sampler->events = events;
    sampler->merger = perf_merger_new(session, &sampler->events);
    for (size_t i = 0; i < events.ring_count; i++)
        session_watch(session, events.rings[i].fd);
    perf_counters_declare(session);
    note_setting(session->writer, "sampler", events.period_ns ? "perf" : "none");
    note_setting(session->writer, "stack_bytes", "%zu", events.stack_bytes);
    note_setting(session->writer, "ring_bytes", "%zu", events.rings[RING_SAMPLES].size);
    note_setting(session->writer, "kernel_callers", events.sees_kernel ? "yes" : "no");
    return sampler;
}

static bool start(void *state, GError **error)
{
    PerfSampler *sampler = state;
    return !sampler->session->options->target.running_pid ||
           perf_attach(sampler->session, &sampler->events, drain, sampler, error);
}

static void close_sampler(void *state)
{
    PerfSampler *sampler = state;
    for (size_t i = 0; i < sampler->events.ring_count; i++)
        perf_merger_take_total_loss(
            sampler->merger, i, perf_events_totals(&sampler->events, i).lost, sampler->drain_time);
    perf_counters_finish(sampler->session, &sampler->events, sampler->drain_time);
    perf_merger_finish(sampler->merger);
    perf_events_close(&sampler->events);
    g_free(sampler);
}

const Source perf_sampler_source = {
    .is_wanted = is_wanted,
    .open = open_sampler,
    .drain = drain,
    .close = close_sampler,
    .is_optional = is_optional,
    .start = start,
};
