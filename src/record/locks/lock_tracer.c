/* Keeps each process's locks and each thread's wait, and writes a wait when it ends. */
#include "base/clock.h"
#include "format/notes.h"
#include "record/link/runtime_handler.h"
#include "record/link/rust_signs.h"
#include "record/locks/deadlock.h"
#include "record/locks/lock_names.h"

#include <errno.h>

typedef struct LockTracer {
    Session *session;
    TableWriter *waits;
    TableWriter *blames;
    LockNames *names;
    GHashTable *by_thread; /* of LockWait, by the thread's id */
    BuiltInRuntimes *unseen;
    uint64_t dropped_count;
    uint64_t dropped_ns;
} LockTracer;

typedef struct ProcessLocks {
    GHashTable *locks;   /* by address */
    GHashTable *threads; /* of LockWait, by tid */
} ProcessLocks;

static Lock *lock_at(RuntimeEvent *event, uint64_t address)
{
    ProcessLocks *process = *event->process_state;
    Lock *lock = g_hash_table_lookup(process->locks, GSIZE_TO_POINTER(address));
    if (!lock) {
        lock = g_new(Lock, 1);
        *lock = (Lock){address};
        g_hash_table_insert(process->locks, GSIZE_TO_POINTER(address), lock);
    }
    return lock;
}

static LockWait *wait_of(LockTracer *tracer, RuntimeEvent *event)
{
    if (*event->thread_state)
        return *event->thread_state;
    LockWait *wait = g_new(LockWait, 1);
    *wait = (LockWait){event->process, event->thread, event->tid,
                       .blames = g_array_new(false, false, sizeof(Blame)),
                       .siblings = ((ProcessLocks *)*event->process_state)->threads};
    g_hash_table_insert(wait->siblings, GINT_TO_POINTER(wait->tid), wait);
    g_hash_table_insert(tracer->by_thread, GUINT_TO_POINTER(wait->thread), wait);
    return *event->thread_state = wait;
}

static void write_wait(LockTracer *tracer, const LockWait *wait, const Lock *lock,
                       LockOutcome outcome, uint64_t time)
{
    uint64_t start = wait->start;
    uint64_t length_ns = time - start;
    if (!session_clip_to_recorded(tracer->session, &start, &length_ns))
        return;
    uint64_t row[LOCK_COLUMN_COUNT] = {
        [LOCK_TIME] = start,
        [LOCK_PROCESS] = wait->process,
        [LOCK_THREAD] = wait->thread,
        [LOCK_STACK] = wait->stack,
        [LOCK_KIND] = wait->kind,
        [LOCK_CONTENDED] = wait->blames->len > 0,
        [LOCK_OUTCOME] = outcome,
        [LOCK_ADDRESS] = lock->address,
        [LOCK_SYMBOL] = lock->symbol_id,
        [LOCK_FIRST_USE] = lock->first_use ? lock->first_use : wait->stack,
    };
    Blame longest = {0};
    for (guint i = 0; i < wait->blames->len; i++) {
        Blame part = g_array_index(wait->blames, Blame, i);
        row[LOCK_DURATION] = (uint64_t)((unsigned __int128)part.duration_ns * length_ns /
                                        MAX(time - wait->start, 1));
        row[LOCK_HOLDER_THREAD] = part.thread;
        row[LOCK_HOLDER_STACK] = part.stack;
        table_writer_append(tracer->blames, row);
        longest = part.duration_ns > longest.duration_ns ? part : longest;
    }
    row[LOCK_DURATION] = length_ns;
    row[LOCK_HOLDER_THREAD] = longest.thread;
    row[LOCK_HOLDER_STACK] = longest.stack;
    table_writer_append(tracer->waits, row);
}

static void end_wait(LockTracer *tracer, LockWait *wait, LockOutcome outcome, uint64_t time)
{
    const Session *session = tracer->session;
    time = MAX(time, wait->start + 1);
    const Lock *lock = lock_wait_stop(wait, outcome, time);
    if (time - wait->start >= session->options->lock_threshold_ns) {
        write_wait(tracer, wait, lock, outcome, time);
        return;
    }
    if (session->is_paused)
        return;
    tracer->dropped_count++;
    tracer->dropped_ns += time - wait->start;
}

static void take_wait(LockTracer *tracer, RuntimeEvent *event, const LockRecord *record)
{
    LockWait *wait = wait_of(tracer, event);
    /* A virtual machine waits for a monitor with locks and conditions of its own. */
    if (wait->lock && wait->kind == KIND_MONITOR && record->kind != KIND_MONITOR)
        return;
    /* The last one was left by cancellation, by longjmp or for a signal handler. */
    if (wait->lock)
        end_wait(tracer, wait, LOCK_INTERRUPTED, event->time);
    Lock *lock = lock_at(event, record->address);
    const Thread *thread = tasks_find(tracer->session->tasks, event->tid);
    if (!lock->has_sought_symbol) {
        lock->has_sought_symbol = true;
        lock->symbol = lock_names_find(tracer->names, event->space, lock->address);
        if (!lock->symbol && thread)
            lock->symbol = lock_names_find(tracer->names, thread->process->space, lock->address);
        lock->symbol_id = writer_string(tracer->session->writer, lock->symbol);
    }
    if (!lock->waits || !lock->waits->len || !lock->owner)
        lock->owner = record->detail;
    lock_wait_start(wait, lock, record->kind, event->stack, event->time);
}

static void take_wait_end(LockTracer *tracer, RuntimeEvent *event, const LockRecord *record)
{
    LockWait *wait = *event->thread_state;
    if (!wait || !wait->lock || wait->lock->address != record->address)
        return;
    int error = record->detail;
    bool is_granted = !error || error == EOWNERDEAD;
    if (is_granted && wait->kind != KIND_READ_LOCK)
        lock_take(wait->lock, event->tid, event->time);
    if (is_granted)
        end_wait(tracer, wait, LOCK_GRANTED, event->time);
    else if (error == ETIMEDOUT || error == EINTR)
        end_wait(tracer, wait, error == EINTR ? LOCK_INTERRUPTED : LOCK_TIMED_OUT, event->time);
    else /* the call was refused, and never waited */
        lock_wait_stop(wait, LOCK_INTERRUPTED, event->time);
}

/* The collector moves objects, so an address may be another monitor each time. */
static void take_name(LockTracer *tracer, RuntimeEvent *event, const LockRecord *record)
{
    Lock *lock = lock_at(event, record->address);
    g_free(lock->symbol);
    lock->symbol = g_strdup(cursor_string(&event->body));
    lock->symbol_id = writer_string(tracer->session->writer, lock->symbol);
    lock->has_sought_symbol = true;
}

static void take(void *state, RuntimeEvent *event)
{
    LockRecord record;
    cursor_copy(&event->body, &record, sizeof record);
    if (event->body.failed || record.kind >= LOCK_KIND_COUNT)
        return;
    if (!*event->process_state) {
        ProcessLocks process = {g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lock_free),
                                g_hash_table_new(NULL, NULL)};
        *event->process_state = g_memdup2(&process, sizeof process);
    }
    if (event->kind == RECORD_LOCK_WAIT) {
        take_wait(state, event, &record);
    } else if (event->kind == RECORD_LOCK_WAIT_END) {
        take_wait_end(state, event, &record);
    } else if (event->kind == RECORD_LOCK_NAME) {
        take_name(state, event, &record);
    } else if (event->kind == RECORD_LOCK_RELEASE) {
        lock_release(lock_at(event, record.address), event->thread, event->stack, event->time);
    } else if (event->kind == RECORD_LOCK_TAKEN) {
        lock_take(lock_at(event, record.address), event->tid, event->time);
    } else {
        lock_at(event, record.address)->first_use = event->stack;
    }
}

/* The thread's last records may not have been read yet, so only the time is noted. */
static void on_thread_ending(void *state, Thread *thread, uint64_t time)
{
    LockWait *wait =
        g_hash_table_lookup(((LockTracer *)state)->by_thread, GUINT_TO_POINTER(thread->id));
    if (wait)
        wait->thread_end_time = time;
}

static void forget_thread(void *state, void *thread_state)
{
    LockTracer *tracer = state;
    LockWait *wait = thread_state;
    if (wait->lock) {
        deadlock_look_from(wait, tracer->session->writer);
        end_wait(tracer, wait, wait->deadlocked_with.thread ? LOCK_DEADLOCKED : LOCK_UNFINISHED,
                 wait->thread_end_time ? wait->thread_end_time : clock_now_ns());
    }
    g_hash_table_remove(wait->siblings, GINT_TO_POINTER(wait->tid));
    g_hash_table_remove(tracer->by_thread, GUINT_TO_POINTER(wait->thread));
    g_array_unref(wait->blames);
    g_free(wait);
}

static void forget_process(void *state, void *process_state)
{
    (void)state;
    ProcessLocks *process = process_state;
    g_hash_table_unref(process->locks);
    g_hash_table_unref(process->threads);
    g_free(process);
}

static SourceNeed need(const Session *session)
{
    return session->options->lock_threshold_ns ? NEED_PRELOAD : NEED_NOTHING;
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    (void)settings;
    LockTracer *tracer = g_new(LockTracer, 1);
    *tracer = (LockTracer){session,
                           writer_table(session->writer, &lock_waits_table),
                           writer_table(session->writer, &lock_blames_table),
                           lock_names_new(),
                           g_hash_table_new(NULL, NULL),
                           built_in_runtimes_watch(session, &rust_lock_signs)};
    tasks_observe(session->tasks,
                  (TaskObserver){.thread_ending = on_thread_ending, .context = tracer});
    uint64_t threshold_ns = session->options->lock_threshold_ns;
    note_setting(session->writer, "lock_threshold_ns", "%" G_GUINT64_FORMAT, threshold_ns);
    if (threshold_ns)
        note_warning(
            session->writer,
            "waits on locks of under %g ms were dropped, so lock figures are low; leave out "
            "--lock-threshold to keep them",
            (double)threshold_ns / NS_PER_MS);
    return tracer;
}

static void close_tracer(void *state)
{
    LockTracer *tracer = state;
    if (tracer->dropped_count) {
        note_setting(tracer->session->writer, "lock_waits_dropped", "%" G_GUINT64_FORMAT,
                     tracer->dropped_count);
        note_setting(tracer->session->writer, "lock_wait_dropped_ns", "%" G_GUINT64_FORMAT,
                     tracer->dropped_ns);
    }
    tasks_stop_observing(tracer->session->tasks, tracer);
    built_in_runtimes_free(tracer->unseen);
    lock_names_free(tracer->names);
    g_hash_table_unref(tracer->by_thread);
    g_free(tracer);
}

const RuntimeHandler lock_tracer_handler = {
    .subject = "locks",
    .first_kind = RECORD_LOCK_FIRST_USE,
    .last_kind = RECORD_LOCK_RELEASE,
    .flags = {{"locks", "Record waits on locks and conditions, and who held each lock",
               .is_in_all = true}},
    .need = need,
    .open = open_tracer,
    .take = take,
    .close = close_tracer,
    .forget_process = forget_process,
    .forget_thread = forget_thread,
    .keeps_stacks = true,
};
