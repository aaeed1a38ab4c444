/* Merges the perf rings by time, and turns their records into samples and runs. */
#include "record/samplers/perf_sampler.h"

#include "base/clock.h"
#include "format/notes.h"
#include "record/openmp/openmp_tracer.h"
#include "record/samplers/perf_attach.h"
#include "record/samplers/perf_counters.h"
#include "record/samplers/perf_stack.h"
#include "record/samplers/perf_tasks.h"
#include "record/waits/waits.h"

/* The sooner a long stack is read from the live thread, the likelier it is still there. */
#define BUSY_DRAIN_DELAY_NS (10 * NS_PER_MS)
#define LONG_STACK_DRAIN_DELAY_NS NS_PER_MS
enum { LONG_STACK_REST_FACTOR = 10 }; /* how much longer the recorder rests than it worked */

typedef struct RingState {
    uint64_t lost;
    bool was_full; /* what followed the records now in it may be lost */
} RingState;

typedef struct Processor {
    pid_t tid; /* the thread that is running there, or 0 */
    uint64_t since;
    bool is_throttled;
} Processor;

typedef struct PerfSampler {
    Session *session;
    PerfEvents events;
    RingState *ring_states;
    Processor *processors; /* in the order of the rings */
    uint64_t drain_time;
    uint64_t last_overrun_time;
    bool was_throttled;
    uint64_t scratch[PERF_MAX_RECORD_BYTES / 8];
} PerfSampler;

static Processor *processor_of(PerfSampler *sampler, size_t ring)
{
    return &sampler->processors[ring / sampler->events.role_count];
}

/* Whether the samples that come next from a ring's processor are lost. */
static bool is_losing(const PerfSampler *sampler, size_t ring)
{
    ring += RING_SAMPLES - ring % sampler->events.role_count;
    const PerfRing *samples = &sampler->events.rings[ring];
    return samples->tail == samples->head ? sampler->ring_states[ring].was_full
                                          : perf_ring_next_type(samples) == PERF_RECORD_LOST;
}

/* Accounts for the time that a ring's processor has run its thread, and notes who runs next. */
static void run_until(PerfSampler *sampler, size_t ring, uint64_t time, pid_t next_tid)
{
    Processor *processor = processor_of(sampler, ring);
    Thread *thread = processor->tid ? tasks_find(sampler->session->tasks, processor->tid) : NULL;
    if (thread && time > processor->since)
        ledger_add_run(sampler->session->ledger, thread,
                       (TimeSlice){sampler->events.rings[ring].cpu, processor->since, time,
                                   !sampler->events.sees_kernel && !processor->is_throttled &&
                                       !is_losing(sampler, ring)});
    processor->since = MAX(processor->since, time);
    processor->tid = next_tid;
}

/* Any record but that of a loss was written by the thread that it names, while it was running. */
static void note_running(PerfSampler *sampler, size_t ring, pid_t tid, uint64_t time)
{
    Processor *processor = processor_of(sampler, ring);
    if (processor->tid != tid)
        processor->tid = 0;
    run_until(sampler, ring, time, tid);
    waits_note_running(sampler->session->waits, tid, time);
}

static void take_sample(PerfSampler *sampler, size_t ring, uint16_t flags, Cursor body)
{
    Session *session = sampler->session;
    pid_t pid = (pid_t)cursor_u32(&body);
    pid_t tid = (pid_t)cursor_u32(&body);
    uint64_t time = cursor_u64(&body);
    if (!session_follows(session, pid))
        return;
    if (session->openmp || session->java)
        session->read_runtime(session->link, time);
    Thread *thread = tasks_get(session->tasks, pid, tid, time);
    note_running(sampler, ring, tid, time);
    session_drain_within(session, BUSY_DRAIN_DELAY_NS);
    bool is_in_kernel = (flags & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    size_t role = ring % sampler->events.role_count;
    if (role >= RING_FIRST_COUNTER) {
        perf_counters_take(session, session->counters->pdata[role - RING_FIRST_COUNTER], thread,
                           time, body, is_in_kernel);
        return;
    }
    if (thread->account.is_timed)
        return;
    uint32_t stack = perf_stack_read(session, thread, &body, time, is_in_kernel);
    ledger_add_sample(session->ledger, thread, sampler->events.rings[ring].cpu, time, stack,
                      is_in_kernel);
    if (session->openmp)
        openmp_take_sample(session->openmp, thread->id, time, stack, sampler->events.period_ns);
}

static void take_loss(PerfSampler *sampler, size_t ring, uint64_t count, uint64_t time)
{
    Session *session = sampler->session;
    sampler->ring_states[ring].lost += count;
    if (ring % sampler->events.role_count >= RING_FIRST_COUNTER) {
        note_loss(session->writer, "counter samples", count);
        return;
    }
    if (ring % sampler->events.role_count == RING_SAMPLES) {
        processor_of(sampler, ring)->tid = 0;
        if (session->waits)
            waits_note_loss(session->waits, time);
        note_loss(session->writer, "perf samples and switches", count);
        return;
    }
    note_loss(session->writer, "perf mappings and tasks", count);
    g_autoptr(GList) processes = tasks_processes(session->tasks);
    for (GList *link = processes; link; link = link->next)
        resolver_map_live(session->resolver, ((Process *)link->data)->space);
}

static void take_record(PerfSampler *sampler, size_t ring, const struct perf_event_header *record,
                        uint64_t time)
{
    Cursor body = cursor_over(record + 1, record->size - sizeof *record);
    if (record->type == PERF_RECORD_SAMPLE) {
        take_sample(sampler, ring, record->misc, body);
        return;
    }
    if (record->type == PERF_RECORD_LOST) {
        cursor_take(&body, sizeof(uint64_t)); /* the event's id */
        take_loss(sampler, ring, cursor_u64(&body), time);
        return;
    }
    /* The others end with the pid, the tid and the time. */
    Cursor trailer = body;
    cursor_take(&trailer, cursor_left(&body) - sizeof(uint32_t) - sizeof(uint64_t));
    pid_t tid = (pid_t)cursor_u32(&trailer);
    note_running(sampler, ring, tid, time);
    Processor *processor = processor_of(sampler, ring);
    bool is_switch = record->type == PERF_RECORD_SWITCH;
    bool is_leaving = is_switch && record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    if (is_leaving || record->type == PERF_RECORD_EXIT)
        processor->tid = 0;
    if (is_leaving) {
        waits_note_leaving(sampler->session->waits, tid, time,
                           record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    } else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) {
        if (ring % sampler->events.role_count == RING_SAMPLES)
            processor->is_throttled = record->type == PERF_RECORD_THROTTLE;
        sampler->was_throttled = true;
    } else if (!is_switch) {
        perf_tasks_apply(sampler->session, record, body, time);
        /* After exec it is a new thread. */
        waits_note_running(sampler->session->waits, tid, time);
    }
}

/* Takes records from the ring that has the earliest, until another has. Returns false if none is
 * left that is no later than `limit`. */
static bool take_earliest(PerfSampler *sampler, uint64_t limit)
{
    PerfRing *rings = sampler->events.rings;
    size_t earliest = 0;
    uint64_t time = UINT64_MAX;
    for (size_t i = 0; i < sampler->events.ring_count; i++) {
        uint64_t next_time = perf_ring_next_time(&rings[i]);
        limit = MIN(limit, MAX(time, next_time));
        earliest = next_time < time ? i : earliest;
        time = MIN(time, next_time);
    }
    if (time > limit)
        return false;
    for (; time <= limit; time = perf_ring_next_time(&rings[earliest])) {
        const struct perf_event_header *record = perf_ring_peek(&rings[earliest], sampler->scratch);
        take_record(sampler, earliest, record, time);
        perf_ring_release(&rings[earliest], record);
        if (sampler->ring_states[earliest].was_full && rings[earliest].tail == rings[earliest].head)
            processor_of(sampler, earliest)->tid = 0;
    }
    return true;
}

/* A record of `time` or earlier may still be on its way, but none that another one depends on:
 * whatever caused a record was written before that record's time was read. */
static void drain(void *state, uint64_t time)
{
    PerfSampler *sampler = state;
    PerfEvents *events = &sampler->events;
    sampler->drain_time = time;
    uint64_t overruns = resolver_counts(sampler->session->resolver)->overran;
    for (size_t i = 0; i < events->ring_count; i++)
        sampler->ring_states[i].was_full =
            perf_ring_refresh(&events->rings[i]) < events->stack_bytes + 1024 &&
            i % sampler->events.role_count == RING_SAMPLES;
    while (take_earliest(sampler, time))
        continue;
    for (size_t i = RING_SAMPLES; i < events->ring_count; i += sampler->events.role_count) {
        pid_t tid = processor_of(sampler, i)->tid;
        run_until(sampler, i, time, tid);
        if (tid)
            session_drain_within(sampler->session, BUSY_DRAIN_DELAY_NS);
    }

    if (resolver_counts(sampler->session->resolver)->overran != overruns)
        sampler->last_overrun_time = time;
    if (time - sampler->last_overrun_time < BUSY_DRAIN_DELAY_NS)
        session_drain_within(
            sampler->session,
            MAX(LONG_STACK_DRAIN_DELAY_NS, (clock_now_ns() - time) * LONG_STACK_REST_FACTOR));
}

/* The runtime can neither enter a running process nor count events. */
static bool is_needed(const Session *session)
{
    return session->options->attach_pid || session->counters->len;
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
        if (session->options->attach_pid)
            g_prefix_error(error, "-p needs perf: ");
        return NULL;
    }
    PerfSampler *sampler = g_new0(PerfSampler, 1);
    session->sampler = SAMPLER_PERF;
    sampler->session = session;
    sampler->events = events;
    sampler->ring_states = g_new0(RingState, events.ring_count);
    sampler->processors = g_new0(Processor, events.ring_count / events.role_count);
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
    return !sampler->session->options->attach_pid ||
           perf_attach(sampler->session, &sampler->events, drain, sampler, error);
}

static void close_sampler(void *state)
{
    PerfSampler *sampler = state;
    /* The kernel reports a loss in the ring only along with a later record. */
    for (size_t i = 0; i < sampler->events.ring_count; i++) {
        uint64_t lost = perf_events_totals(&sampler->events, i).lost;
        if (lost > sampler->ring_states[i].lost)
            take_loss(sampler, i, lost - sampler->ring_states[i].lost, sampler->drain_time);
    }
    perf_counters_finish(sampler->session, &sampler->events, sampler->drain_time);
    if (sampler->was_throttled)
        note_warning(sampler->session->writer,
                     "the kernel held back sampling, and that time is " NAME_UNSAMPLED
                     "; lower --rate below kernel.perf_event_max_sample_rate");
    perf_events_close(&sampler->events);
    g_free(sampler->ring_states);
    g_free(sampler->processors);
    g_free(sampler);
}

const Source perf_sampler_source = {is_wanted,     open_sampler, drain,
                                    close_sampler, is_optional,  start};
