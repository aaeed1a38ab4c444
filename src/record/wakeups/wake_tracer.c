/* Pairs each wait with the signal that ended it. A signal that came in time is an edge too, where the thread would
 * have had to wait for it otherwise. */
#include "format/notes.h"
#include "record/link/runtime_handler.h"
#include "record/wakeups/signal_board.h"
#include "record/wakeups/timeouts.h"
#include "tables/wakeups.h"

/* How long after a close or a child's end a wait may end, and be taken to have ended for that. */
#define MOST_LATENCY_NS (50 * NS_PER_MS)
#define NOTABLE_WAIT_NS NS_PER_MS
/* A busy reader is tied to its writers this often, which is enough to bound a replay. */
#define TIE_INTERVAL_NS (200 * NS_PER_US)

typedef struct WakeTracer {
    Session *session;
    TableWriter *rows;
    SignalBoard *board;
} WakeTracer;

typedef struct Waiter {
    uint64_t last_end; /* of its last wait that has a waker */
    Timeouts timeouts;
} Waiter;

static Waiter *waiter_of(RuntimeEvent *event)
{
    if (!*event->thread_state)
        *event->thread_state = g_new0(Waiter, 1);
    return *event->thread_state;
}

static WakeKind kind_of(uint64_t key)
{
    static const WakeKind kinds[WAKE_OBJECT_COUNT] = {
        [OBJECT_NONE] = WAKE_FUTEX,          [OBJECT_LOCK] = WAKE_LOCK,
        [OBJECT_CONDITION] = WAKE_CONDITION, [OBJECT_SEMAPHORE] = WAKE_SEMAPHORE,
        [OBJECT_BARRIER] = WAKE_BARRIER,     [OBJECT_FUTEX] = WAKE_FUTEX,
        [OBJECT_THREAD] = WAKE_JOIN,         [OBJECT_PROCESS] = WAKE_CHILD,
        [OBJECT_PIPE] = WAKE_PIPE,           [OBJECT_EVENTFD] = WAKE_EVENTFD,
        [OBJECT_PORTS] = WAKE_SOCKET,        [OBJECT_UNIX] = WAKE_SOCKET,
        [OBJECT_LISTENER] = WAKE_SOCKET,
    };
    return kinds[wake_object(key) < WAKE_OBJECT_COUNT ? wake_object(key) : OBJECT_NONE];
}

/* No two of a thread's waits that have a waker overlap. But one wait may be for several children, and then each has the
 * part up to its own end. */
static void write_edge(WakeTracer *tracer, RuntimeEvent *event, WakeKind kind, uint64_t start,
                       WakeSignal signal, uint64_t timeouts_ns)
{
    uint64_t *last_end = &waiter_of(event)->last_end;
    start = MAX(start, *last_end);
    if (signal.thread)
        *last_end = kind == WAKE_CHILD ? CLAMP(signal.time, start, event->time) : event->time;
    table_writer_append(
        tracer->rows,
        (uint64_t[]){start, event->time - start, event->process, event->thread, kind,
                     signal.process, signal.thread,
                     signal.thread ? event->time - MIN(event->time, signal.time) : 0, timeouts_ns});
}

/* For a signal that came in time. */
static void tie(WakeTracer *tracer, RuntimeEvent *event, WakeKind kind, WakeSignal signal)
{
    if (signal.thread && signal.thread != event->thread &&
        event->time > waiter_of(event)->last_end + TIE_INTERVAL_NS)
        write_edge(tracer, event, kind, event->time, signal, 0);
}

static WakeSignal last_of_another(const SignalSlot *slot, uint32_t thread)
{
    return slot->last.thread != thread ? slot->last : slot->other;
}

static void take_signal(WakeTracer *tracer, RuntimeEvent *event, uint64_t key)
{
    WakeObject object = wake_object(key);
    if (object == OBJECT_PROCESS && !(key & WAKE_IS_KILL)) {
        key = wake_key(object, (uint64_t)event->pid);
        write_edge(tracer, event, WAKE_EXIT, event->time, (WakeSignal){0}, 0);
    }
    if (object == OBJECT_LOCK && key & WAKE_IS_TAKING) {
        tie(tracer, event, WAKE_LOCK,
            signal_board_slot(tracer->board, key & ~WAKE_IS_TAKING, event->process)->last);
        return;
    }
    /* A read that follows just one write needs that. */
    if (object > OBJECT_PROCESS && key & WAKE_IS_ROOM && !(key & WAKE_IS_CLOSE)) {
        SignalSlot *data = signal_board_slot(
            tracer->board, signal_board_peer(tracer->board, key & ~WAKE_IS_ROOM), 0);
        if (data->unclaimed == 1)
            tie(tracer, event, kind_of(key), data->last);
        data->unclaimed = 0;
    }
    SignalSlot *slot = signal_board_slot(tracer->board, key, event->process);
    /* With each arrival tied to the one before, the last depends on them all. */
    if (object == OBJECT_BARRIER && slot->last.thread && slot->last.thread != event->thread)
        write_edge(tracer, event, WAKE_BARRIER, event->time, slot->last, 0);
    slot->other = last_of_another(slot, event->thread);
    slot->last = (WakeSignal){event->time, event->process, event->thread, key & WAKE_IS_CLOSE};
    slot->unclaimed += !slot->last.is_close;
}

static void add_kill(WakeTracer *tracer, const RuntimeEvent *event, uint64_t key, WakeSignal end)
{
    SignalSlot *slot = signal_board_slot(tracer->board, key | WAKE_IS_KILL, event->process);
    WakeSignal kill = slot->last;
    slot->last = (WakeSignal){0};
    if (kill.thread && end.thread && kill.time <= end.time && kill.thread != end.thread)
        table_writer_append(tracer->rows, (uint64_t[]){kill.time, 0, end.process, end.thread,
                                                       WAKE_KILL, kill.process, kill.thread, 0, 0});
}

/* Without perf, the end of a child that was killed is not known until later. */
static void take_reaping(WakeTracer *tracer, RuntimeEvent *event, const WaitRecord *wait)
{
    uint64_t key = wait->keys[0] & ~WAKE_IS_POLLED;
    SignalSlot *slot = signal_board_slot(tracer->board, key, 0);
    WakeSignal end = slot->last;
    slot->last = (WakeSignal){0};
    const Thread *live = tasks_find(tracer->session->tasks, (pid_t)(key & WAKE_ID_MASK));
    if (live && live->process->id != end.process)
        end = (WakeSignal){event->time, live->process->id, live->id};
    add_kill(tracer, event, key, end);
    uint64_t idle_ns = runtime_ns_since(event, wait->idle_ticks);
    uint64_t own_ns = runtime_ns_since(event, wait->start_ticks);
    uint64_t latency_ns = event->time - MIN(event->time, end.time);
    bool was_awaited =
        end.thread && latency_ns <= MIN(idle_ns, MAX(own_ns, MOST_LATENCY_NS + idle_ns / 10));
    /* Whether a loop that polls was there for the child shows only in what the thread does next. */
    bool is_polled = key != wait->keys[0];
    uint64_t waited_ns = was_awaited && !is_polled ? idle_ns : own_ns;
    write_edge(tracer, event, WAKE_CHILD, event->time - MIN(event->time, waited_ns), end,
               was_awaited && is_polled ? idle_ns - MIN(idle_ns, own_ns) : 0);
}

/* A signal that no other waiter took has come just as the time ran out, and the thread sees what it told. */
static void take_timeout(WakeTracer *tracer, RuntimeEvent *event, const WaitRecord *wait)
{
    uint64_t length_ns = MIN(event->time, runtime_ns_since(event, wait->start_ticks));
    uint64_t key = wait->keys[0] & ~WAKE_IS_TIMEOUT;
    Timeouts *timeouts = &waiter_of(event)->timeouts;
    SignalSlot *slot = wake_object(key) > OBJECT_LOCK && wake_object(key) < OBJECT_THREAD
                           ? signal_board_slot(tracer->board, key, event->process)
                           : NULL;
    if (!slot || !slot->unclaimed || slot->last.time < event->time - length_ns) {
        timeouts_add(timeouts, key, wait->depth, length_ns);
        return;
    }
    slot->unclaimed = 0;
    write_edge(tracer, event, kind_of(key), event->time - length_ns, slot->last,
               timeouts_take_ns(timeouts, key, wait->depth));
}

/* Of several objects, the first to be signalled has ended the wait. */
static void take_wait(WakeTracer *tracer, RuntimeEvent *event, const WaitRecord *wait)
{
    uint64_t start = event->time - MIN(event->time, runtime_ns_since(event, wait->start_ticks));
    uint64_t key = wait->keys[0];
    WakeSignal first = {0};
    for (size_t i = 0; i < MAX_WAIT_KEYS && wait->keys[i]; i++) {
        SignalSlot *slot = signal_board_slot(
            tracer->board, signal_board_peer(tracer->board, wait->keys[i]), event->process);
        WakeSignal signal = last_of_another(slot, event->thread);
        if (!signal.thread || (signal.time < start && wake_object(key) != OBJECT_THREAD) ||
            (signal.is_close && signal.time + MOST_LATENCY_NS < event->time) ||
            (first.thread && signal.time >= first.time))
            continue;
        first = signal;
        key = wait->keys[i];
        slot->unclaimed = 0;
    }
    if (wake_object(key) == OBJECT_THREAD)
        add_kill(tracer, event, key, first);
    uint64_t timeouts_ns = timeouts_take_ns(&waiter_of(event)->timeouts, key, wait->depth);
    if (first.thread || event->time - start >= NOTABLE_WAIT_NS)
        write_edge(tracer, event, kind_of(key), start, first, timeouts_ns);
}

static void take(void *state, RuntimeEvent *event)
{
    WakeTracer *tracer = state;
    if (event->kind == RECORD_WAKE_SIGNAL) {
        take_signal(tracer, event, cursor_u64(&event->body));
    } else if (event->kind == RECORD_WAKE_WAIT) {
        WaitRecord wait = {0};
        cursor_copy(&event->body, &wait, MIN(sizeof wait, cursor_left(&event->body)));
        if (wait.keys[0] & WAKE_IS_TIMEOUT)
            take_timeout(tracer, event, &wait);
        else if (wake_object(wait.keys[0]) == OBJECT_PROCESS)
            take_reaping(tracer, event, &wait);
        else
            take_wait(tracer, event, &wait);
    } else if (event->kind == RECORD_WAKE_PAIR) {
        PairRecord end;
        cursor_copy(&event->body, &end, sizeof end);
        signal_board_pair(tracer->board, &end);
    } else if (!tracer->session->has_switches) {
        Process *process = tasks_find_process(tracer->session->tasks, event->pid);
        if (!process || process->id != event->process)
            return;
        process->spawner = event->thread;
        process->spawn_time = event->time;
    }
}

/* It stands in where the runtime has told of no exit. */
static void note_end(void *state, Thread *thread, uint64_t time)
{
    WakeTracer *tracer = state;
    if (thread->tid != thread->process->pid)
        return;
    SignalSlot *slot =
        signal_board_slot(tracer->board, wake_key(OBJECT_PROCESS, (uint64_t)thread->tid), 0);
    if (slot->last.process != thread->process->id)
        slot->last = (WakeSignal){time, thread->process->id, thread->id};
    else if (slot->last.thread == thread->id)
        slot->last.time = MAX(slot->last.time, time);
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    WakeTracer *tracer = g_new(WakeTracer, 1);
    *tracer =
        (WakeTracer){session, writer_table(session->writer, &wakeups_table), signal_board_new()};
    settings->sees_all_wakeups = session_has_flag(session, "wakeups");
    if (settings->sees_all_wakeups)
        note_setting(session->writer, WAKEUPS_SETTING, "yes");
    tasks_observe(session->tasks, (TaskObserver){.thread_ending = note_end, .context = tracer});
    return tracer;
}

static void forget_thread(void *state, void *thread_state)
{
    (void)state;
    g_free(thread_state);
}

static void close_tracer(void *state)
{
    WakeTracer *tracer = state;
    tasks_stop_observing(tracer->session->tasks, tracer);
    signal_board_free(tracer->board);
    g_free(tracer);
}

const RuntimeHandler wake_tracer_handler = {
    .subject = "wake-ups",
    .first_kind = RECORD_WAKE_SIGNAL,
    .last_kind = RECORD_WAKE_SPAWN,
    .flags =
        {{"wakeups",
          "Record who wakes whom through locks, pipes and local sockets, for the critical path",
          .is_in_all = true}},
    .need = need_of_any_program,
    .open = open_tracer,
    .take = take,
    .close = close_tracer,
    .forget_thread = forget_thread,
};
