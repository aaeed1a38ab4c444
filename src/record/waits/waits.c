/* Accounts for the time in which threads do not run. Its length comes from the sampler's switches
 * or the scheduler's totals, and its stack and cause from looks at the blocked thread. This file
 * keeps a book for each thread, paces the looks, and writes the rows. */
#include "base/hash.h"
#include "format/notes.h"
#include "record/waits/wait_thread.h"

/* Looks come faster as brief waits take up more of the time: at the fastest from a tenth of it. */
#define FASTEST_PACE_NS NS_PER_MS
#define BRIEF_MEMORY_NS (100 * NS_PER_MS)

/* A wait gets its stack only if a look falls within it. So one that has ended keeps the recorder alert
 * for the next, for a multiple of its length. */
#define NOTABLE_WAIT_NS NS_PER_MS
#define LONGEST_ALERT_NS (10 * NS_PER_SECOND)
enum { ALERT_PER_WAIT = 500, MOST_PERIODS_PER_LOOK = 23 };

/* Looks get a fixed share of a processor, which can be saved up for a burst of new threads.
 * A crowd of threads is costly to follow in other ways too, so it gets less, at a slower pace. */
enum { BUDGET_DIVISOR = 50, CROWD_BUDGET_DIVISOR = 125, CROWD_THREADS = 250 };
#define MAX_BUDGET_NS ((int64_t)(60 * NS_PER_MS))
#define CROWD_PACE_NS (25 * NS_PER_MS)
#define MAX_ROUND_NS (2 * NS_PER_MS)

/* A look that is the first to need a large program's tables must not leave the next second blind. */
#define SLOW_ROUND_NS (2 * MAX_ROUND_NS)
#define MAX_RESERVE_NS NS_PER_SECOND
enum { RESERVE_DIVISOR = 200 };

/* Reading a thread's counts of switches is slow, so it is the rarer the more threads there are. */
#define SWITCHES_REST_NS (8 * NS_PER_MS)
#define NOTABLE_REFUSED_NS (10 * NS_PER_MS)

WaitPlace waits_runnable_place(const Waits *waits, uint32_t stack)
{
    StackWriter *stacks = resolver_stack_writer(waits->session->resolver);
    stack_writer_lease(stacks, true);
    stack = resolver_label(waits->session->resolver, stack, NAME_RUNNABLE);
    stack_writer_lease(stacks, false);
    return (WaitPlace){stack, WAIT_RUNNABLE};
}

void waits_expect_more(const Waits *waits, uint64_t length_ns, uint64_t time)
{
    if (length_ns >= NOTABLE_WAIT_NS)
        session_stay_alert(waits->session,
                           time + MIN(length_ns * ALERT_PER_WAIT, LONGEST_ALERT_NS));
}

void waits_share_unseen(const Waits *waits, WaitingThread *waiting)
{
    WaitBook *book = &waiting->book;
    /* Where the budget has allowed no look since the last rows, the one before still stands. */
    if (waiting->look_time < waiting->settle_time && waiting->sighting.place.stack)
        wait_book_claim(book, waiting->sighting.place, 0, book->unseen_ns);
    uint32_t stack =
        book->unseen_ns ? resolver_label(waits->session->resolver, 0, NAME_UNSAMPLED) : 0;
    wait_book_share_unseen(book, (WaitPlace){stack, WAIT_UNKNOWN});
}

int64_t waits_shortfall_ns(const WaitingThread *waiting, uint64_t time)
{
    uint64_t cpu_ns = waiting->inspector.thread->account.charged_ns - waiting->start_cpu_ns;
    return (int64_t)(time - waiting->start_time - cpu_ns - waiting->book.total_ns);
}

static void write_entry(void *context, const WaitEntry *entry, bool is_sum)
{
    WaitingThread *waiting = context;
    Session *session = waiting->inspector.session;
    const Thread *thread = waiting->inspector.thread;
    const uint64_t row[] = {
        [WAIT_TIME] = entry->time,          [WAIT_PROCESS] = thread->process->id,
        [WAIT_THREAD] = thread->id,         [WAIT_DURATION] = entry->duration_ns,
        [WAIT_STATE] = entry->place.state,  [WAIT_STACK] = entry->place.stack,
        [WAIT_COUNT] = entry->count,        [WAIT_SUMMED] = is_sum,
        [WAIT_STRETCH] = entry->stretch_ns,
    };
    table_writer_append(writer_table(session->writer, &waits_table), row);
    if (!waiting->inspector.was_refused || entry->place.state != WAIT_UNKNOWN ||
        waiting->refused_ns >= NOTABLE_REFUSED_NS)
        return;
    waiting->refused_ns += entry->duration_ns;
    if (waiting->refused_ns >= NOTABLE_REFUSED_NS)
        note_warning(session->writer,
                     "%s may not be read, so its waits have no stacks or causes: it is not "
                     "dumpable, or kernel.yama.ptrace_scope forbids it; record it as root",
                     thread->process->name);
}

static void settle_thread(Waits *waits, WaitingThread *waiting, uint64_t time, bool is_last)
{
    waits->tracker->catch_up(waits, waiting, time, is_last);
    time = MAX(time, waiting->settle_time);
    wait_book_empty(&waiting->book, waiting->settle_time, time, write_entry, waiting);
    waiting->settle_time = time;
}

static void settle(void *state, uint64_t time)
{
    Waits *waits = state;
    if (waits->session->is_ending)
        return;
    /* In the order of their ids, in which rows pack best. */
    g_autoptr(GList) processes = tasks_processes(waits->session->tasks);
    for (GList *link = processes; link; link = link->next) {
        const GPtrArray *threads = ((Process *)link->data)->threads;
        for (guint i = 0; i < threads->len; i++)
            settle_thread(waits, waits_find(waits, ((Thread *)threads->pdata[i])->tid), time,
                          false);
    }
}

static void renew_stacks(void *state, StackWriter *stacks)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ((Waits *)state)->threads);
    for (void *waiting; g_hash_table_iter_next(&iterator, NULL, &waiting);)
        stack_writer_use(stacks, ((WaitingThread *)waiting)->inspector.thread->account.last_stack);
}

/* A brief wait must keep its time to be told to a span, or to a wake-up. */
static bool keeps_times(const Session *session)
{
    return session->has_zones || session_has_flag(session, "wakeups");
}

static void thread_began(void *context, Thread *thread, uint64_t time)
{
    Waits *waits = context;
    WaitingThread *waiting = g_new0(WaitingThread, 1);
    waiting->inspector = (ThreadInspector){waits->session, thread, &waits->unstopped};
    waiting->book.keeps_times = keeps_times(waits->session);
    waiting->is_dormant = thread->tid != thread->process->pid;
    waiting->start_time = waiting->settle_time = waiting->look_time = time;
    waiting->activity_time = waiting->booked_time = time;
    waiting->start_cpu_ns = thread->account.charged_ns;
    const WaitingThread *earlier = waits->last_ended;
    if (earlier && earlier->inspector.thread == thread && earlier->settle_time == time) {
        waiting->start_times.run_ns = MAX(earlier->inspector.times.run_ns, waiting->start_cpu_ns);
        waiting->start_times.queue_ns = earlier->start_times.queue_ns + earlier->book.runnable_ns;
        waiting->switches = waiting->published_switches = earlier->switches;
    } else if (waits->session->is_attaching) {
        inspector_read_times(&waiting->inspector);
        waiting->start_times = waiting->inspector.times;
        /* Without switch records, a wait begins with the look that finds it. */
        waiting->activity = waits->session->has_switches ? ACTIVITY_BLOCKED : ACTIVITY_RUNNING;
    }
    session_stay_alert(waits->session, time);
    g_hash_table_insert(waits->threads, GINT_TO_POINTER(thread->tid), waiting);
    waits_enqueue(waits, waiting);
}

void waits_publish_switches(WaitingThread *waiting)
{
    SwitchCounts *sum = &waiting->inspector.thread->process->account.switches;
    sum->voluntary += waiting->switches.voluntary - waiting->published_switches.voluntary;
    sum->involuntary += waiting->switches.involuntary - waiting->published_switches.involuntary;
    waiting->published_switches = waiting->switches;
}

static void thread_ending(void *context, Thread *thread, uint64_t time)
{
    Waits *waits = context;
    WaitingThread *waiting = waits_find(waits, thread->tid);
    settle_thread(waits, waiting, time, true);
    if (waiting->link.data)
        g_queue_unlink(&waits->queue, &waiting->link);
    g_hash_table_remove(waits->threads, GINT_TO_POINTER(thread->tid));
    inspector_close(&waiting->inspector);
    wait_book_clear(&waiting->book);
    g_free(waits->last_ended);
    waits->last_ended = waiting;
}

/* Without switch records, the counts are read as often as resource use is. */
static void count_switches(Waits *waits, uint64_t time)
{
    uint64_t interval_ns = waits->session->options->interval_ns;
    waits->publish_time = MAX(waits->publish_time + interval_ns, time + interval_ns / 2);
    uint64_t rest_ns = g_hash_table_size(waits->threads) * SWITCHES_REST_NS;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, waits->threads);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        WaitingThread *waiting = value;
        if (time >= MAX(waiting->switches_time, waiting->start_time) + rest_ns)
            wait_polls_count_switches(waiting, time);
    }
}

static void pay_for_round(Waits *waits, uint64_t cost_ns)
{
    uint64_t drawn_ns = MIN(cost_ns - MIN(cost_ns, SLOW_ROUND_NS), waits->reserve_ns);
    waits->reserve_ns -= drawn_ns;
    waits->budget_ns -= (int64_t)(cost_ns - drawn_ns);
}

/* Looks at the threads in turn, as far as the budget goes. Returns whether all had their turn. */
static bool make_round(Waits *waits, uint64_t time)
{
    uint64_t start_cpu_ns = 0;
    uint64_t deadline = 0;
    guint left = waits->queue.length;
    bool are_timed = keeps_times(waits->session);
    for (bool is_late = false; left && !is_late; left--) {
        WaitingThread *waiting = g_queue_pop_head_link(&waits->queue)->data;
        waiting->link.data = NULL;
        waiting->book.keeps_times = are_timed;
        LookNeed need = waits->tracker->need(waits, waiting, time);
        if (need != LOOK_NO_MORE)
            waits_enqueue(waits, waiting);
        if (need != LOOK_NOW)
            continue;
        if (!deadline) {
            start_cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
            deadline = clock_now_ns() + MIN((uint64_t)waits->budget_ns, MAX_ROUND_NS);
        }
        waits->tracker->look(waits, waiting, time);
        is_late = clock_now_ns() > deadline;
    }
    if (deadline)
        pay_for_round(waits, clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns);
    return !left;
}

static gboolean is_unblocked(void *tid, void *waiting, void *unused)
{
    (void)tid, (void)unused;
    return ((const WaitingThread *)waiting)->activity != ACTIVITY_BLOCKED;
}

/* Returns the longest time between two rounds of looks. */
static uint64_t longest_rest_ns(Waits *waits, uint64_t time)
{
    Session *session = waits->session;
    /* Without switch records, the looks also tell how long a wait was. A slow span may have just one wait. */
    if (!session->has_switches || session->has_zones)
        return ALERT_DRAIN_DELAY_NS;
    /* A program that does not run loses nothing by a look, and may soon wake and wait again. */
    if (session_rest_ns(session, time) > ALERT_DRAIN_DELAY_NS &&
        !g_hash_table_find(waits->threads, is_unblocked, NULL))
        session_stay_alert(session, time);
    uint64_t most_ns = MAX(MOST_PERIODS_PER_LOOK * session->period_ns, ALERT_DRAIN_DELAY_NS);
    return MIN(session_rest_ns(session, time), most_ns);
}

static void keep_pace(Waits *waits, uint64_t time, bool is_crowded, bool is_full)
{
    uint64_t rest_ns = longest_rest_ns(waits, time);
    uint64_t slowest_ns = MAX(rest_ns, is_crowded ? CROWD_PACE_NS : 0);
    uint64_t pace_ns = FASTEST_PACE_NS * (BRIEF_MEMORY_NS / 10) / MAX(waits->brief_ns, 1);
    pace_ns = is_full ? CLAMP(pace_ns, FASTEST_PACE_NS, slowest_ns) : FASTEST_PACE_NS;
    if (waits->budget_ns < (int64_t)MAX_ROUND_NS)
        pace_ns = slowest_ns;
    /* Uneven, so that looks do not fall into step with a program's loop. */
    uint64_t spread_ns = MIN(pace_ns, ALERT_DRAIN_DELAY_NS) / 2;
    if (!waits->session->is_in_storm)
        session_drain_within(waits->session,
                             pace_ns - spread_ns / 2 + hash_pair(time, 0) % spread_ns);
}

static void drain(void *state, uint64_t time)
{
    Waits *waits = state;
    uint64_t elapsed_ns = time - waits->drain_time;
    waits->drain_time = time;
    bool is_crowded = g_hash_table_size(waits->threads) > CROWD_THREADS;
    waits->budget_ns += (int64_t)elapsed_ns / (is_crowded ? CROWD_BUDGET_DIVISOR : BUDGET_DIVISOR);
    waits->budget_ns = MIN(waits->budget_ns, MAX_BUDGET_NS);
    waits->reserve_ns = MIN(waits->reserve_ns + elapsed_ns / RESERVE_DIVISOR, MAX_RESERVE_NS);
    waits->brief_ns = (uint64_t)((double)waits->brief_ns * BRIEF_MEMORY_NS /
                                 (double)(BRIEF_MEMORY_NS + elapsed_ns));
    if (waits->session->is_paused)
        return;
    bool is_full = waits->budget_ns > 0 && make_round(waits, time);
    if (!waits->session->has_switches && time >= waits->publish_time)
        count_switches(waits, time);
    waits->full_round_time = is_full ? time : waits->full_round_time;
    keep_pace(waits, time, is_crowded, is_full);
}

static void *open_waits(Session *session, GError **error)
{
    (void)error;
    Waits *waits = g_new(Waits, 1);
    *waits = (Waits){
        .session = session,
        .tracker = session->has_switches ? &switch_tracker : &poll_tracker,
        .threads = g_hash_table_new(NULL, NULL),
        .publish_time = clock_now_ns() + session->options->interval_ns,
        .drain_time = clock_now_ns(),
        .budget_ns = MAX_BUDGET_NS,
        .reserve_ns = MAX_RESERVE_NS,
    };
    writer_table(session->writer, &waits_table);
    /* The critical path puts all runnable time there. */
    resolver_label(session->resolver, 0, NAME_RUNNABLE);
    tasks_observe(session->tasks, (TaskObserver){.thread_began = thread_began,
                                                 .thread_ending = thread_ending,
                                                 .context = waits});
    observers_add(&session->observers,
                  (CpuObserver){.switched = wait_switches_take, .context = waits});
    return waits;
}

static void close_waits(void *state)
{
    Waits *waits = state;
    g_autoptr(GList) threads = g_hash_table_get_values(waits->threads);
    for (GList *link = threads; link; link = link->next) {
        Thread *thread = ((WaitingThread *)link->data)->inspector.thread;
        ledger_close_thread(waits->session->ledger, thread, waits->drain_time);
        thread_ending(waits, thread, waits->drain_time);
    }
    tasks_stop_observing(waits->session->tasks, waits);
    observers_remove(&waits->session->observers, waits);
    g_hash_table_unref(waits->threads);
    g_free(waits->last_ended);
    g_free(waits);
}

const Source waits_source = {
    .open = open_waits,
    .drain = drain,
    .close = close_waits,
    .settle = settle,
    .renew_stacks = renew_stacks,
    .closes_last = true,
};
