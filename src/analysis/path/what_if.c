/* Replays the run in order of time, and keeps for each thread and candidate how far ahead it would be. A wait ends
 * when both the waiter and the waker have come that far.
 *
 * A sample stands for more time than may lie between two wake-ups. So its gain is owed to the thread, and is paid as the
 * thread goes on.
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
    int blocked_count;
    double lead_ns[MAX_CANDIDATES];
    double owed_ns[MAX_CANDIDATES];
} ThreadLead;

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
    GHashTable *timeouts; /* nanoseconds by thread and stack, since it was last woken there */
} WhatIfReplay;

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
    if (happening.has_blocked)
        add(replay, edge->start, edge->thread, BLOCKS, happening);
    add(replay, edge->end, edge->thread, RESUMES, happening);
}

static void add_happenings(WhatIfReplay *replay, const Query *query, uint32_t last_thread)
{
    Recording *recording = replay->recording;
    uint64_t row[MAX_COLUMNS];
    bool has_wakeups = recording_setting(recording, WAKEUPS_SETTING);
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
    g_autoptr(Scan) waits = query_scan(query, recording, &waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row)) {
        Happening happening = {row[WAIT_STACK], (int64_t)row[WAIT_DURATION],
                               (uint32_t)row[WAIT_PROCESS],
                               .may_be_woken = wait_may_have_waker(row[WAIT_STATE])};
        /* A wait for another of the run's threads lasts as long as that takes. */
        bool is_outward = row[WAIT_STATE] == WAIT_SOCKET || row[WAIT_STATE] == WAIT_POLL ||
                          (has_wakeups && row[WAIT_STATE] == WAIT_FUTEX);
        if (row[WAIT_STATE] == WAIT_RUNNABLE || (happening.may_be_woken && !is_outward))
            continue;
        if (row[WAIT_SUMMED] && !happening.may_be_woken) {
            add(replay, row[WAIT_TIME], row[WAIT_THREAD], GAINS, happening);
            continue;
        }
        happening.stretch_ns = row[WAIT_SUMMED] ? MAX(row[WAIT_STRETCH], row[WAIT_DURATION]) : 0;
        add(replay, row[WAIT_TIME], row[WAIT_THREAD], BEGINS_WAITING, happening);
        if (!row[WAIT_SUMMED])
            add(replay, row[WAIT_TIME] + row[WAIT_DURATION], row[WAIT_THREAD], STOPS_WAITING,
                happening);
    }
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

static void *timeout_key(uint64_t id, const ThreadLead *thread)
{
    return GSIZE_TO_POINTER(id << 32 | thread->wait.subject);
}

/* Returns how long the thread has waited at its latest wait's stack with no waker, since it was
 * last woken there. */
static uint64_t timeouts_ns(const WhatIfReplay *replay, uint64_t id, const ThreadLead *thread)
{
    uint64_t length_ns = thread->wait_end - thread->wait_start;
    double part = (double)(MIN(thread->time, thread->wait_end) - thread->wait_start) /
                  (double)MAX(length_ns, 1);
    uint64_t waited_ns = (uint64_t)(part * (double)thread->wait.length_ns);
    return GPOINTER_TO_SIZE(g_hash_table_lookup(replay->timeouts, timeout_key(id, thread))) +
           waited_ns - MIN(waited_ns, thread->edge_ns);
}

static void begin_waiting(WhatIfReplay *replay, uint64_t id, ThreadLead *thread,
                          const Happening *wait)
{
    thread->mark_ns = wait->stretch_ns ? thread->mark_ns : thread->active_ns;
    if (!wait->may_be_woken)
        return;
    if (thread->wait.subject)
        g_hash_table_insert(replay->timeouts, timeout_key(id, thread),
                            GSIZE_TO_POINTER(timeouts_ns(replay, id, thread)));
    thread->wait = *wait;
    thread->wait_start = thread->time;
    thread->wait_end = thread->time + MAX((uint64_t)wait->length_ns, wait->stretch_ns);
    thread->edge_ns = 0;
}

static uint64_t take_timeouts_ns(WhatIfReplay *replay, uint64_t id, ThreadLead *thread)
{
    if (!thread->wait.subject || thread->wait_end <= thread->edge_start)
        return 0;
    uint64_t taken_ns = timeouts_ns(replay, id, thread);
    g_hash_table_remove(replay->timeouts, timeout_key(id, thread));
    thread->wait.subject = 0;
    return taken_ns;
}

static void resume(WhatIfReplay *replay, uint64_t id, ThreadLead *thread, const Happening *edge)
{
    const double *waker_ns = g_hash_table_lookup(replay->wakers, GSIZE_TO_POINTER(edge->subject));
    double waited_ns = (double)MAX(edge->length_ns, 0);
    double spare_ns = waited_ns - (double)edge->length_ns;
    waited_ns += edge->has_blocked ? (double)take_timeouts_ns(replay, id, thread) : 0;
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
        thread->owed_until =
            MAX(thread->owed_until, thread->active_ns) + (uint64_t)happening->length_ns;
        add_gain(replay, happening, (uint64_t)happening->length_ns, thread->owed_ns);
        break;
    case BEGINS_WAITING:
        begin_waiting(replay, id, thread, happening);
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
        resume(replay, id, thread, happening);
        break;
    default:
        g_hash_table_remove(replay->threads, GSIZE_TO_POINTER(id));
    }
}

void what_if_replay(const Query *query, Recording *recording, double share, GArray *candidates)
{
    g_autofree CandidateSet *by_stack = mark_stacks(&query->style, recording, candidates);
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) wakers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) timeouts = g_hash_table_new(NULL, NULL);
    WhatIfReplay replay = {recording, candidates, share,  sorter_new(), 0,
                           by_stack,  threads,    wakers, timeouts};
    RunEnd end = wake_graph_end(recording);
    add_happenings(&replay, query, end.thread);
    for (const SortedItem *item; (item = sorter_next(replay.sorter)) && item->group <= end.time;)
        take(&replay, item);
    path_sorter_close(replay.sorter, recording);
    const ThreadLead *last = thread_at(&replay, end.thread, end.time);
    for (guint i = 0; i < candidates->len; i++)
        g_array_index(candidates, WhatIf, i).saving_ns += last->lead_ns[i];
}
