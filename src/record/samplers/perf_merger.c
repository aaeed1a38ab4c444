/* Keeps track of which thread holds each processor, and hands each record to whom it concerns. */
#include "record/samplers/perf_merger.h"

#include "format/notes.h"
#include "languages/languages.h"
#include "record/samplers/perf_counters.h"
#include "stacks/perf_input.h"

/* The sooner a long stack is read from the live thread, the likelier it is still there. */
#define LONG_STACK_ALERT_NS (10 * NS_PER_SECOND)
#define LONG_STACK_DRAIN_DELAY_NS NS_PER_MS
enum { LONG_STACK_REST_FACTOR = 10 }; /* how much longer the recorder rests than it worked */

enum { UNNAMED_KERNEL_SAMPLES = 8, SAMPLE_FIELD_BYTES = 2048 };

typedef struct RingLosses {
    uint64_t lost;
    bool was_full; /* what followed the records now in it may be lost */
} RingLosses;

typedef struct QueuedRing {
    uint64_t time; /* of its next record */
    size_t ring;
} QueuedRing;

typedef struct Processor {
    pid_t tid; /* the thread that is running there, or 0 */
    uint64_t since;
    bool is_throttled;
} Processor;

struct PerfMerger {
    Session *session;
    PerfEvents *events;
    RingLosses *losses;
    Processor *processors; /* in the order of the rings */
    QueuedRing *queue;     /* a heap of the rings that have records, with the earliest first */
    uint64_t last_overrun_time;
    uint64_t kernel_samples;
    bool was_throttled;
    uint64_t scratch[PERF_MAX_RECORD_BYTES / 8];
};

static Processor *processor_of(PerfMerger *merger, size_t ring)
{
    return &merger->processors[ring / merger->events->role_count];
}

/* Whether the samples that come next from a ring's processor are lost. */
static bool is_losing(const PerfMerger *merger, size_t ring)
{
    ring += RING_SAMPLES - ring % merger->events->role_count;
    const PerfRing *samples = &merger->events->rings[ring];
    return samples->tail == samples->head ? merger->losses[ring].was_full
                                          : perf_ring_next_type(samples) == PERF_RECORD_LOST;
}

/* Accounts for the time that a ring's processor has run its thread, and notes who runs next. */
static void run_until(PerfMerger *merger, size_t ring, uint64_t time, pid_t next_tid)
{
    Processor *processor = processor_of(merger, ring);
    Thread *thread = processor->tid ? tasks_find(merger->session->tasks, processor->tid) : NULL;
    if (thread && time > processor->since)
        ledger_add_slice(merger->session->ledger, thread,
                         (TimeSlice){merger->events->rings[ring].cpu, processor->since, time,
                                     !merger->events->sees_kernel && !processor->is_throttled &&
                                         !is_losing(merger, ring)});
    processor->since = MAX(processor->since, time);
    processor->tid = next_tid;
}

/* Any record but that of a loss was written by the thread that it names, while it was running. */
static void note_running(PerfMerger *merger, size_t ring, pid_t tid, uint64_t time)
{
    Processor *processor = processor_of(merger, ring);
    if (processor->tid != tid)
        processor->tid = 0;
    run_until(merger, ring, time, tid);
    observers_switched(&merger->session->observers, tid, THREAD_RUNS, time);
}

/* Gives 0 if the sample has no stack of the program's. */
static ResolvedStack unwind(Session *session, const struct perf_event_attr *attr,
                            const PerfSample *sample, Thread *thread, uint64_t time,
                            bool is_in_kernel)
{
    RawSample raw;
    if (session->is_paused || !raw_sample_of_perf(attr, sample, &raw))
        return (ResolvedStack){0};
    raw.task = thread->tid;
    StackOrigin origin = thread_origin(thread, time, WALK_COPY);
    /* In the middle of exec, the registers are still those of the program that is gone. */
    if (is_in_kernel && !address_space_find(origin.space, raw.registers.value[REGISTER_PC]))
        return (ResolvedStack){0};
    tasks_note_command(session->tasks, thread->process, time);
    return resolver_unwind(session->resolver, &origin, &raw);
}

static uint32_t push_kernel(Session *session, const Thread *thread, uint64_t time, uint32_t stack,
                            Cursor chain)
{
    RawFrame frames[PERF_MAX_STACK_DEPTH];
    size_t count = 0;
    while (!session->is_paused && cursor_left(&chain) && count < G_N_ELEMENTS(frames)) {
        uint64_t address = cursor_u64(&chain);
        if (address == (uint64_t)PERF_CONTEXT_USER)
            break;
        /* The first was running, and the others are where calls return to. */
        if (address && address < (uint64_t)PERF_CONTEXT_MAX) {
            frames[count] = (RawFrame){address - (count > 0), .language = LANGUAGE_KERNEL};
            count++;
        }
    }
    StackOrigin origin = thread_origin(thread, time, WALK_COPY);
    stack = resolver_label(session->resolver, stack, NAME_KERNEL);
    return session->kernel_frames ? resolver_push(session->resolver, &origin, stack, frames, count)
                                  : stack;
}

static void take_sample(PerfMerger *merger, size_t ring, const PerfRecord *record, uint64_t time)
{
    Session *session = merger->session;
    const PerfEvents *events = merger->events;
    size_t role = ring % events->role_count;
    PerfSample sample;
    if (!perf_sample_read(&events->attributes[role], record->body, &sample) ||
        !session_follows(session, sample.pid))
        return;
    observers_before_sample(&session->observers, time);
    Thread *thread = tasks_get(session->tasks, sample.pid, sample.tid, time);
    note_running(merger, ring, sample.tid, time);
    if (role == RING_SAMPLES && thread->account.is_timed)
        return;

    bool is_in_kernel = perf_record_mode(record) != PERF_RECORD_MISC_USER;
    StackWriter *stacks = resolver_stack_writer(session->resolver);
    stack_writer_lease(stacks, true);
    /* Reading the kernel's symbols takes longer than a brief run does. */
    bool is_unnamed =
        is_in_kernel && role == RING_SAMPLES && merger->kernel_samples++ < UNNAMED_KERNEL_SAMPLES;
    ResolvedStack resolved =
        unwind(session, &events->attributes[role], &sample, thread, time, is_in_kernel);
    uint32_t program_stack = resolved.id;
    if (!program_stack && !is_in_kernel)
        program_stack = resolver_label(session->resolver, 0, NAME_UNKNOWN);
    uint32_t stack = is_in_kernel ? push_kernel(session, thread, time, program_stack,
                                                is_unnamed ? (Cursor){0} : sample.chain)
                                  : program_stack;
    stack_writer_lease(stacks, false);

    if (role >= RING_FIRST_COUNTER) {
        perf_counters_take(session, session->counters->pdata[role - RING_FIRST_COUNTER], thread,
                           time, &sample, stack);
        return;
    }
    ClockSample row = {SAMPLED_BY_PERF, events->rings[ring].cpu, time, stack, program_stack};
    thread->account.lack_time = resolved.lacks_frames ? time : thread->account.lack_time;
    if (resolved.lacks_frames && thread->account.may_be_stopped)
        ledger_defer_sample(session->ledger, thread, row);
    else
        ledger_add_sample(session->ledger, thread, row);
    observers_sampled(&session->observers,
                      &(CpuSample){thread, time, program_stack ? program_stack : stack,
                                   events->period_ns, SAMPLED_BY_PERF,
                                   .is_in_kernel = is_in_kernel});
}

static void take_loss(PerfMerger *merger, size_t ring, uint64_t count, uint64_t time)
{
    Session *session = merger->session;
    merger->losses[ring].lost += count;
    if (ring % merger->events->role_count >= RING_FIRST_COUNTER) {
        note_loss(session->writer, "counter samples", count);
        return;
    }
    if (ring % merger->events->role_count == RING_SAMPLES) {
        processor_of(merger, ring)->tid = 0;
        observers_switched(&session->observers, 0, SWITCHES_LOST, time);
        note_loss(session->writer, "perf samples and switches", count);
        return;
    }
    note_loss(session->writer, "perf mappings and tasks", count);
    g_autoptr(GList) processes = tasks_processes(session->tasks);
    for (GList *link = processes; link; link = link->next)
        resolver_map_live(session->resolver, ((Process *)link->data)->space);
}

static void take_side_band(Session *session, const PerfRecord *record, uint64_t time)
{
    PerfMapping mapping;
    PerfTask task;
    /* The flag is left over from another watcher, which has asked for build ids. */
    PerfRecord by_inode = *record;
    by_inode.flags &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
    if (perf_mapping_read(&by_inode, &mapping) && session_follows(session, mapping.pid)) {
        const Thread *thread = tasks_get(session->tasks, mapping.pid, mapping.tid, time);
        MapEvent event = map_event_of_perf(&mapping, time);
        resolver_map(session->resolver, thread->process->space, &event);
    }
    session_stay_alert(session, time);
    if (!perf_task_read(record, &task) || !session_follows(session, task.pid))
        return;
    if (record->type != PERF_RECORD_FORK)
        observers_before_sample(&session->observers, time);
    /* The kernel drops the events of such a program at exec, and reports that as its exit. */
    const Thread *ending =
        record->type == PERF_RECORD_EXIT ? tasks_find(session->tasks, task.tid) : NULL;
    if (ending && !ending->process->space->mappings->len)
        note_warning(session->writer,
                     "%s could not be observed, as it is set-uid or unreadable; record it as root, "
                     "or record a plain copy",
                     ending->process->name);
    tasks_take_perf_record(session->tasks, record, time);
}

static void take_record(PerfMerger *merger, size_t ring, const PerfRecord *record, uint64_t time)
{
    if (record->type == PERF_RECORD_SAMPLE) {
        take_sample(merger, ring, record, time);
        return;
    }
    if (record->type == PERF_RECORD_LOST) {
        take_loss(merger, ring, perf_lost_count(record), time);
        return;
    }
    const CpuObservers *observers = &merger->session->observers;
    pid_t tid =
        perf_record_tid(&merger->events->attributes[ring % merger->events->role_count], record);
    note_running(merger, ring, tid, time);
    Processor *processor = processor_of(merger, ring);
    bool is_switch = record->type == PERF_RECORD_SWITCH;
    bool is_leaving = is_switch && record->flags & PERF_RECORD_MISC_SWITCH_OUT;
    if (is_leaving || record->type == PERF_RECORD_EXIT)
        processor->tid = 0;
    if (is_leaving) {
        Thread *thread = tasks_find(merger->session->tasks, tid);
        if (thread)
            thread->account.switches++;
        bool is_preempted = record->flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        observers_switched(observers, tid, is_preempted ? THREAD_PREEMPTED : THREAD_BLOCKS, time);
    } else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) {
        if (ring % merger->events->role_count == RING_SAMPLES)
            processor->is_throttled = record->type == PERF_RECORD_THROTTLE;
        merger->was_throttled = true;
    } else if (!is_switch) {
        take_side_band(merger->session, record, time);
        /* After exec it is a new thread. */
        observers_switched(observers, tid, THREAD_RUNS, time);
    }
}

/* Puts `moved` at the place `at`, or further down. */
static void sift_down(QueuedRing *queue, size_t count, size_t at, QueuedRing moved)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && queue[child + 1].time < queue[child].time;
        if (moved.time <= queue[child].time)
            break;
        queue[at] = queue[child];
    }
    queue[at] = moved;
}

/* Returns how many rings it has queued. */
static size_t queue_rings(PerfMerger *merger)
{
    const PerfEvents *events = merger->events;
    size_t count = 0;
    for (size_t i = 0; i < events->ring_count; i++) {
        PerfRing *ring = &events->rings[i];
        merger->losses[i].was_full =
            perf_ring_refresh(ring) < events->stack_bytes + SAMPLE_FIELD_BYTES &&
            i % events->role_count == RING_SAMPLES;
        if (ring->tail != ring->head)
            merger->queue[count++] = (QueuedRing){perf_ring_next_time(ring), i};
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(merger->queue, count, i, merger->queue[i]);
    return count;
}

static void take_records(PerfMerger *merger, uint64_t limit)
{
    QueuedRing *queue = merger->queue;
    for (size_t count = queue_rings(merger); count && queue->time <= limit;) {
        size_t index = queue->ring;
        PerfRing *ring = &merger->events->rings[index];
        PerfRecord record = perf_ring_peek(ring, merger->scratch);
        perf_ring_prefetch_after(ring, &record);
        take_record(merger, index, &record, queue->time + (uint64_t)merger->events->time_offset_ns);
        perf_ring_release(ring, &record);
        bool is_empty = ring->tail == ring->head;
        if (is_empty && merger->losses[index].was_full)
            processor_of(merger, index)->tid = 0;
        count -= is_empty;
        sift_down(queue, count, 0,
                  is_empty ? queue[count] : (QueuedRing){perf_ring_next_time(ring), index});
    }
}

void perf_merger_read_until(PerfMerger *merger, uint64_t time)
{
    Session *session = merger->session;
    const PerfEvents *events = merger->events;
    uint64_t overruns = resolver_counts(session->resolver)->overran;
    take_records(merger, time - (uint64_t)events->time_offset_ns);
    for (size_t i = RING_SAMPLES; i < events->ring_count; i += events->role_count)
        run_until(merger, i, time, processor_of(merger, i)->tid);

    if (resolver_counts(session->resolver)->overran != overruns) {
        merger->last_overrun_time = time;
        session_stay_alert(session, time + LONG_STACK_ALERT_NS);
    }
    if (time - merger->last_overrun_time < ALERT_DRAIN_DELAY_NS)
        session_drain_within(session, MAX(LONG_STACK_DRAIN_DELAY_NS,
                                          (clock_now_ns() - time) * LONG_STACK_REST_FACTOR));
}

PerfMerger *perf_merger_new(Session *session, PerfEvents *events)
{
    PerfMerger *merger = g_new0(PerfMerger, 1);
    merger->session = session;
    merger->events = events;
    merger->losses = g_new0(RingLosses, events->ring_count);
    merger->queue = g_new(QueuedRing, events->ring_count);
    merger->processors = g_new0(Processor, events->ring_count / events->role_count);
    return merger;
}

void perf_merger_take_total_loss(PerfMerger *merger, size_t ring, uint64_t lost, uint64_t time)
{
    if (lost > merger->losses[ring].lost)
        take_loss(merger, ring, lost - merger->losses[ring].lost, time);
}

void perf_merger_finish(PerfMerger *merger)
{
    if (merger->was_throttled)
        note_warning(merger->session->writer,
                     "the kernel held back sampling, and that time is " NAME_UNSAMPLED
                     "; lower --rate below kernel.perf_event_max_sample_rate");
    g_free(merger->losses);
    g_free(merger->queue);
    g_free(merger->processors);
    g_free(merger);
}
