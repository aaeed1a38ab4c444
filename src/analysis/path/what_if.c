/* Replays the run in order of time, and keeps for each thread and candidate how far ahead it would be. A wait ends
 * when both the waiter and the waker have come that far.
 *
 * A sample stands for more time than may lie between two wake-ups. So its gain is owed to the thread, and is paid as the
 * thread goes on.
 *
 * Brief waits that no waker ended earn a gain in the same way. Where a sum of them has the moment of its look, it earns
 * that unless the moment lies in an edge. Other sums earn the part that the thread's edges leave over.
 *
 * A thread that waits with a time limit, again and again until it is woken, has waited for its waker all along. */
#include "analysis/path/what_if.h"

#include "query/path/critical_path.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"
#include "tables/tasks.h"

typedef unsigned __int128 CandidateSet;

/* Those of one thread at one moment come in this order. */
typedef enum HappeningKind {
    RESUMES,
    GAINS,
    STOPS_WAITING,
    WAKES,
    BLOCKS,
    BEGINS_WAITING,
    ENDS,
    HAPPENING_KINDS
} HappeningKind;

typedef struct Happening {
    uint64_t subject;  /* the number of an edge, or a stack */
    int64_t length_ns; /* for an edge, by how much the waker came after the waiter */
    uint32_t process;
    bool is_start;
    bool has_blocked;
    bool may_be_woken;
    bool is_a_look;      /* a sum of brief waits that has the moment of its look */
    uint64_t stretch_ns; /* that a sum of brief waits is spread over; or 0 */
} Happening;

typedef struct ThreadLead {
    uint64_t time;
    uint64_t active_ns; /* outside of edges' waits */
    uint64_t mark_ns;   /* of that, when its other wait began */
    uint64_t owed_until;
    Happening wait; /* its latest that a thread may end */
    uint64_t wait_start;
    uint64_t wait_end;
    uint64_t edge_ns; /* in edges' waits, since that one began */
    uint64_t edge_start;
    GHashTable *timeouts; /* nanoseconds by stack, since it was last woken there; or NULL */
    int blocked_count;
    double lead_ns[MAX_CANDIDATES];
    double owed_ns[MAX_CANDIDATES];
} ThreadLead;

/* What one thread has waited in all, where another may have ended the wait. */
typedef struct WaitTotals {
    uint64_t edge_ns;
    uint64_t spread_ns; /* in sums that earn a gain, and whose moments are not known */
    uint64_t other_ns;
} WaitTotals;

typedef struct WhatIfReplay {
    Recording *recording;
    GArray *candidates;
    double share;
    Sorter *sorter;
    uint64_t edge_count;
    CandidateSet *by_stack;
    GHashTable *threads;
    GHashTable
        *wakers; /* the leads that each has had, by the number of an edge whose wait goes on */
    GHashTable *totals; /* by thread */
    bool has_wakeups;
} WhatIfReplay;

static WaitTotals *totals_of(const WhatIfReplay *replay, uint64_t thread)
{
    WaitTotals *totals = g_hash_table_lookup(replay->totals, GSIZE_TO_POINTER(thread));
    if (!totals)
        g_hash_table_insert(replay->totals, GSIZE_TO_POINTER(thread),
                            totals = g_new0(WaitTotals, 1));
    return totals;
}

static void add(WhatIfReplay *replay, uint64_t time, uint64_t thread, HappeningKind kind,
                Happening happening)
{
    *(Happening *)sorter_add(replay->sorter, time, thread * HAPPENING_KINDS + kind,
                             sizeof happening) = happening;
}

static void add_edge(void *context, const WakeEdge *edge)
{
    WhatIfReplay *replay = context;
    Happening happening = {++replay->edge_count, (int64_t)(edge->woken - edge->start),
                           .is_start = edge_is_fresh_start(edge)};
    add(replay, MIN(edge->woken, recording_thread(replay->recording, edge->waker)->end_time),
        edge->waker, WAKES, happening);
    happening.has_blocked = edge->end > edge->start;
    totals_of(replay, edge->thread)->edge_ns += edge->end - MIN(edge->end, edge->start);
    if (happening.has_blocked)
        add(replay, edge->start, edge->thread, BLOCKS, happening);
    add(replay, edge->end, edge->thread, RESUMES, happening);
}

/* A wait for another of the run's threads lasts as long as that takes. */
static bool may_be_shortened(const WhatIfReplay *replay, uint64_t state)
{
    if (!wait_may_have_waker(state))
        return state != WAIT_RUNNABLE;
    return state == WAIT_SOCKET || state == WAIT_POLL ||
           (replay->has_wakeups && state == WAIT_FUTEX);
}

static bool is_spread(const uint64_t *wait)
{
    return wait[WAIT_SUMMED] && wait[WAIT_STRETCH] != 1;
}

static void add_up_waits(WhatIfReplay *replay)
{
    g_autoptr(Scan) waits = scan_open(replay->recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(waits, row);) {
        if (!wait_may_have_waker(row[WAIT_STATE]))
            continue;
        WaitTotals *totals = totals_of(replay, row[WAIT_THREAD]);
        bool earns = is_spread(row) && may_be_shortened(replay, row[WAIT_STATE]);
        *(earns ? &totals->spread_ns : &totals->other_ns) += row[WAIT_DURATION];
    }
}

static double unwoken_share(const WaitTotals *totals)
{
    uint64_t woken_ns = totals->edge_ns - MIN(totals->edge_ns, totals->other_ns);
    return woken_ns < totals->spread_ns ? 1 - (double)woken_ns / (double)totals->spread_ns : 0;
}

static void add_wait(WhatIfReplay *replay, const uint64_t *row)
{
    if (!may_be_shortened(replay, row[WAIT_STATE]))
        return;
    uint64_t time = row[WAIT_TIME];
    uint64_t thread = row[WAIT_THREAD];
    Happening wait = {row[WAIT_STACK], (int64_t)row[WAIT_DURATION], (uint32_t)row[WAIT_PROCESS],
                      .may_be_woken = wait_may_have_waker(row[WAIT_STATE])};
    if (!row[WAIT_SUMMED]) {
        add(replay, time, thread, BEGINS_WAITING, wait);
        add(replay, time + row[WAIT_DURATION], thread, STOPS_WAITING, wait);
        return;
    }
    Happening gain = wait;
    if (wait.may_be_woken && is_spread(row))
        gain = (Happening){
            wait.subject,
            (int64_t)(unwoken_share(totals_of(replay, thread)) * (double)wait.length_ns),
            wait.process};
    add(replay, time, thread, GAINS, gain);
    wait.is_a_look = !is_spread(row);
    wait.stretch_ns = MAX(row[WAIT_STRETCH], row[WAIT_DURATION]);
    if (wait.may_be_woken)
        add(replay, time, thread, BEGINS_WAITING, wait);
}

static void add_happenings(WhatIfReplay *replay, const Query *query, uint32_t last_thread)
{
    Recording *recording = replay->recording;
    uint64_t row[MAX_COLUMNS];
    wake_graph_visit(recording, add_edge, replay);
    g_autoptr(Scan) samples = query_scan(query, recording, &samples_table, ALL_COLUMNS);
    while (scan_next_row(samples, row))
        add(replay,
            MAX(row[SAMPLE_TIME] -
                    MIN(row[SAMPLE_TIME], row[SAMPLE_WEIGHT] / (row[SAMPLE_SAMPLER] ? 2 : 1)),
                recording_thread(recording, row[SAMPLE_THREAD])->start_time),
            row[SAMPLE_THREAD], GAINS,
            (Happening){row[SAMPLE_STACK], (int64_t)row[SAMPLE_WEIGHT],
                        (uint32_t)row[SAMPLE_PROCESS]});
    add_up_waits(replay);
    g_autoptr(Scan) waits = query_scan(query, recording, &waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row))
        add_wait(replay, row);
    g_autoptr(Scan) threads = scan_open(recording, &threads_table, ALL_COLUMNS);
    while (scan_next_row(threads, row))
        if (row[THREAD_ID] != last_thread)
            add(replay, row[THREAD_END], row[THREAD_ID], ENDS, (Happening){0});
}

static CandidateSet *mark_stacks(const FrameStyle *style, Recording *recording,
                                 const GArray *candidates)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < candidates->len; i++)
        if (!g_array_index(candidates, WhatIf, i).is_program)
            g_hash_table_insert(numbers, (void *)g_array_index(candidates, WhatIf, i).name,
                                GUINT_TO_POINTER(i + 1));
    const StackDictionary *dictionary = recording_stacks(recording);
    g_autofree CandidateSet *by_frame = g_new0(CandidateSet, dictionary->frames->len);
    for (uint32_t frame = 1; frame < dictionary->frames->len; frame++) {
        for (size_t depth = frame_name_count(style, recording, frame); depth-- > 0;) {
            guint number = GPOINTER_TO_UINT(
                g_hash_table_lookup(numbers, frame_name(style, recording, frame, depth).function));
            by_frame[frame] |= number ? (CandidateSet)1 << (number - 1) : 0;
        }
    }
    CandidateSet *by_stack = g_new0(CandidateSet, dictionary->stacks->len);
    for (uint32_t id = 1; id < dictionary->stacks->len; id++) {
        const StackEntry *entry = dictionary_stack(dictionary, id);
        by_stack[id] = (entry->parent < id ? by_stack[entry->parent] : 0) |
                       (entry->frame < dictionary->frames->len ? by_frame[entry->frame] : 0);
    }
    return by_stack;
}

static void free_thread(void *thread)
{
    g_clear_pointer(&((ThreadLead *)thread)->timeouts, g_hash_table_unref);
    g_free(thread);
}

static ThreadLead *thread_at(WhatIfReplay *replay, uint64_t id, uint64_t time)
{
    ThreadLead *thread = g_hash_table_lookup(replay->threads, GSIZE_TO_POINTER(id));
    if (!thread)
        g_hash_table_insert(replay->threads, GSIZE_TO_POINTER(id),
                            thread = g_memdup2(&(ThreadLead){time}, sizeof *thread));
    uint64_t active_ns = thread->blocked_count > 0 ? 0 : time - MIN(time, thread->time);
    double most_ns = replay->share * (double)active_ns;
    for (guint i = 0;
         active_ns && thread->active_ns < thread->owed_until && i < replay->candidates->len; i++) {
        double paid_ns = MIN(thread->owed_ns[i], most_ns);
        thread->owed_ns[i] -= paid_ns;
        thread->lead_ns[i] += paid_ns;
    }
    thread->active_ns += active_ns;
    thread->edge_ns += time - MIN(time, thread->time) - active_ns;
    thread->time = MAX(thread->time, time);
    return thread;
}

static void add_gain(const WhatIfReplay *replay, const Happening *happening, uint64_t length_ns,
                     double *sums_ns)
{
    size_t stack_count = recording_stacks(replay->recording)->stacks->len;
    CandidateSet set = happening->subject < stack_count ? replay->by_stack[happening->subject] : 0;
    const char *program = recording_process(replay->recording, happening->process)->name;
    for (guint i = 0; i < replay->candidates->len; i++, set >>= 1) {
        const WhatIf *candidate = &g_array_index(replay->candidates, WhatIf, i);
        if (candidate->is_program ? g_str_equal(candidate->name, program) : (bool)(set & 1))
            sums_ns[i] += replay->share * (double)length_ns;
    }
}

static void add_timeouts(ThreadLead *thread, uint64_t stack, uint64_t length_ns)
{
    if (!thread->timeouts)
        thread->timeouts = g_hash_table_new(NULL, NULL);
    length_ns += GPOINTER_TO_SIZE(g_hash_table_lookup(thread->timeouts, GSIZE_TO_POINTER(stack)));
    g_hash_table_insert(thread->timeouts, GSIZE_TO_POINTER(stack), GSIZE_TO_POINTER(length_ns));
}

/* What the thread has spent of its latest wait outside of edges had no waker. */
static void close_wait(ThreadLead *thread)
{
    uint64_t length_ns = thread->wait_end - thread->wait_start;
    double part = (double)(MIN(thread->time, thread->wait_end) - thread->wait_start) /
                  (double)MAX(length_ns, 1);
    uint64_t waited_ns = (uint64_t)(part * (double)thread->wait.length_ns);
    if (thread->wait.subject)
        add_timeouts(thread, thread->wait.subject, waited_ns - MIN(waited_ns, thread->edge_ns));
    thread->wait.subject = 0;
}

static void begin_waiting(ThreadLead *thread, const Happening *wait)
{
    thread->mark_ns = wait->stretch_ns ? thread->mark_ns : thread->active_ns;
    if (wait->is_a_look && thread->blocked_count <= 0)
        add_timeouts(thread, wait->subject, (uint64_t)wait->length_ns);
    /* A look in an edge tells only where the thread waits, and another row may have told that. */
    bool is_known = thread->wait.subject && thread->wait_end > thread->edge_start;
    if (!wait->may_be_woken || (wait->is_a_look && (thread->blocked_count <= 0 || is_known)))
        return;
    close_wait(thread);
    thread->wait = *wait;
    thread->wait_start = thread->time;
    thread->wait_end = thread->time + MAX((uint64_t)wait->length_ns, wait->stretch_ns);
    thread->edge_ns = 0;
}

/* Returns how long the thread has waited with no waker where it is now woken, since it was last woken there. */
static uint64_t take_timeouts_ns(ThreadLead *thread)
{
    if (!thread->wait.subject || thread->wait_end <= thread->edge_start)
        return 0;
    void *stack = GSIZE_TO_POINTER(thread->wait.subject);
    void *taken_ns = NULL;
    close_wait(thread);
    g_hash_table_steal_extended(thread->timeouts, stack, NULL, &taken_ns);
    return GPOINTER_TO_SIZE(taken_ns);
}

static void resume(WhatIfReplay *replay, ThreadLead *thread, const Happening *edge)
{
    const double *waker_ns = g_hash_table_lookup(replay->wakers, GSIZE_TO_POINTER(edge->subject));
    double waited_ns = (double)MAX(edge->length_ns, 0);
    double spare_ns = waited_ns - (double)edge->length_ns;
    waited_ns += edge->has_blocked ? (double)take_timeouts_ns(thread) : 0;
    thread->blocked_count -= edge->has_blocked;
    for (guint i = 0; waker_ns && i < replay->candidates->len; i++)
        thread->lead_ns[i] = edge->is_start
                                 ? waker_ns[i]
                                 : MIN(thread->lead_ns[i] + waited_ns, waker_ns[i] + spare_ns);
    g_hash_table_remove(replay->wakers, GSIZE_TO_POINTER(edge->subject));
}

static void take(WhatIfReplay *replay, const SortedItem *item)
{
    const Happening *happening = (const Happening *)item->words;
    uint64_t id = item->time / HAPPENING_KINDS;
    ThreadLead *thread = thread_at(replay, id, item->group);
    switch (item->time % HAPPENING_KINDS) {
    case GAINS:
        if (happening->may_be_woken && thread->blocked_count > 0)
            break;
        thread->owed_until =
            MAX(thread->owed_until, thread->active_ns) + (uint64_t)happening->length_ns;
        add_gain(replay, happening, (uint64_t)happening->length_ns, thread->owed_ns);
        break;
    case BEGINS_WAITING:
        begin_waiting(thread, happening);
        break;
    case STOPS_WAITING:
        add_gain(replay, happening,
                 MIN((uint64_t)happening->length_ns, thread->active_ns - thread->mark_ns),
                 thread->lead_ns);
        break;
    case WAKES:
        g_hash_table_insert(replay->wakers, GSIZE_TO_POINTER(happening->subject),
                            g_memdup2(thread->lead_ns, replay->candidates->len * sizeof(double)));
        break;
    case BLOCKS:
        thread->blocked_count++;
        thread->edge_start = thread->time;
        break;
    case RESUMES:
        resume(replay, thread, happening);
        break;
    default:
        g_hash_table_remove(replay->threads, GSIZE_TO_POINTER(id));
    }
}

void what_if_replay(const Query *query, Recording *recording, double share, GArray *candidates)
{
    g_autofree CandidateSet *by_stack = mark_stacks(&query->style, recording, candidates);
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    g_autoptr(GHashTable) wakers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    WhatIfReplay replay = {
        recording, candidates, share,  sorter_new(), 0,
        by_stack,  threads,    wakers, totals,       recording_setting(recording, WAKEUPS_SETTING)};
    RunEnd end = wake_graph_end(recording);
    add_happenings(&replay, query, end.thread);
    for (const SortedItem *item; (item = sorter_next(replay.sorter)) && item->group <= end.time;)
        take(&replay, item);
    path_sorter_close(replay.sorter, recording);
    const ThreadLead *last = thread_at(&replay, end.thread, end.time);
    for (guint i = 0; i < candidates->len; i++)
        g_array_index(candidates, WhatIf, i).saving_ns += last->lead_ns[i];
}
