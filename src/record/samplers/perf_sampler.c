/* The perf sampler: the kernel interrupts the program and copies its registers and stack, and the
 * recorder unwinds them. It also tells the session of every task, mapping and switch. */
#include "format/notes.h"
#include "record/samplers/perf_attach.h"
#include "record/samplers/perf_counters.h"
#include "record/samplers/perf_merger.h"

#define JOIN_REST_NS (10 * NS_PER_MS)
#define LEAST_RING_REST_NS (5 * NS_PER_MS)
#define UNWATCHED_RING_REST_NS (500 * NS_PER_US) /* for rings that may fill at any rate */
enum { JOIN_REST_FACTOR = 100 };

typedef struct PerfSampler {
    Session *session;
    PerfEvents events;
    PerfMerger *merger;
    PerfAttacher attacher;
    uint64_t ring_rest_ns; /* between drains of the sample rings; 0 if they wake the recorder */
    uint64_t drain_time;
    uint64_t attach_time; /* when a cgroup is next searched for those that have joined it */
} PerfSampler;

static void drain(void *state, uint64_t time)
{
    PerfSampler *sampler = state;
    sampler->drain_time = time;
    perf_merger_read_until(sampler->merger, time);
    if (sampler->ring_rest_ns)
        session_drain_within(sampler->session, sampler->ring_rest_ns);
    if (sampler->session->is_in_storm &&
        (!sampler->ring_rest_ns || sampler->session->counters->len))
        session_drain_within(sampler->session, UNWATCHED_RING_REST_NS);
    if (!sampler->session->options->target.cgroup || time < sampler->attach_time)
        return;
    session_stay_alert(sampler->session, time);
    uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    unsigned seen_count = tasks_seen_count(sampler->session->tasks);
    perf_attach(&sampler->attacher, NULL);
    /* Only a search that finds nothing tells what searching costs. */
    uint64_t cost_ns = tasks_seen_count(sampler->session->tasks) == seen_count
                           ? clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns
                           : 0;
    sampler->attach_time = time + CLAMP(cost_ns * JOIN_REST_FACTOR, JOIN_REST_NS, NS_PER_SECOND);
}

static bool is_wanted(const Session *session)
{
    const RecordOptions *options = session->options;
    if (session->counters->len || options->sampler == SAMPLER_PERF)
        return session->counters->len || !options->omits_cpu || target_is_running(&options->target);
    return options->sampler == SAMPLER_AUTO &&
           (!options->omits_cpu || target_is_running(&options->target));
}

static bool is_optional(const Session *session)
{
    return session->options->sampler == SAMPLER_AUTO && !session->counters->len;
}

/* The kernel signals each quarter of a ring that it fills, even if the recorder has just emptied it. So
 * where the time to fill one is known, a single timer serves the rings of all processors. */
static void watch_rings(PerfSampler *sampler)
{
    const PerfEvents *events = &sampler->events;
    uint64_t rest_ns = perf_events_rest_ns(events);
    sampler->ring_rest_ns = rest_ns >= LEAST_RING_REST_NS ? rest_ns : 0;
    for (size_t i = 0; i < events->ring_count; i++)
        if (i % events->role_count != RING_SAMPLES || !sampler->ring_rest_ns)
            session_watch(sampler->session, events->rings[i].fd);
}

static void *open_sampler(Session *session, GError **error)
{
    PerfEvents events;
    if (!perf_events_open(&events, session->options, session->period_ns, session->counters, error))
        return NULL;
    PerfSampler *sampler = g_new0(PerfSampler, 1);
    session->has_switches = true;
    sampler->session = session;
    sampler->events = events;
    sampler->merger = perf_merger_new(session, &sampler->events);
    sampler->attacher =
        (PerfAttacher){session, &sampler->events, sampler->merger, g_hash_table_new(NULL, NULL)};
    session->sees_kernel = events.sees_kernel;
    session->lacks_kernel =
        !events.sees_kernel && events.period_ns && session->options->sampler == SAMPLER_AUTO;
    if (session->lacks_kernel)
        ledger_seek_callers(session->ledger);
    watch_rings(sampler);
    perf_counters_declare(session);
    note_setting(session->writer, "sampler", events.period_ns ? "perf" : "none");
    note_setting(session->writer, "stack_bytes", "%zu", events.stack_bytes);
    note_setting(session->writer, "ring_bytes", "%zu", events.rings[RING_SAMPLES].size);
    note_setting(session->writer, "kernel_callers",
                 events.sees_kernel || session->lacks_kernel ? "yes" : "no");
    return sampler;
}

static bool start(void *state, GError **error)
{
    PerfSampler *sampler = state;
    return !target_is_running(&sampler->session->options->target) ||
           perf_attach(&sampler->attacher, error);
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
    g_hash_table_unref(sampler->attacher.refused);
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
