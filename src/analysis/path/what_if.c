/* Replays the run in order of time, and keeps for each thread and candidate how far ahead it would be. A wait ends
 * when both the waiter and the waker have come that far.
 *
 * A sample stands for more time than may lie between two wake-ups. So its gain is owed to the thread, and is paid as the
 * thread goes on. So is that of a sum of brief waits, unless its look fell in an edge.
 *
 * A thread that waits with a time limit, again and again until it is woken, has waited for its waker all along. */
#include "analysis/path/what_if.h"

#include "analysis/path/happenings.h"
#include "query/path/critical_path.h"
#include "query/scan/owners.h"

typedef unsigned __int128 CandidateSet;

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

typedef struct WhatIfReplay {
    Recording *recording;
    GArray *candidates;
    double share;
    CandidateSet *by_stack;
    GHashTable *threads;
    GHashTable
        *wakers; /* the leads that each has had, by the number of an edge whose wait goes on */
} WhatIfReplay;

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
    WhatIfReplay replay = {recording, candidates, share, by_stack, threads, wakers};
    RunEnd end = wake_graph_end(recording);
    Sorter *sorter = happenings_sort(query, recording, end.thread);
    for (const SortedItem *item; (item = sorter_next(sorter)) && item->group <= end.time;)
        take(&replay, item);
    path_sorter_close(sorter, recording);
    const ThreadLead *last = thread_at(&replay, end.thread, end.time);
    for (guint i = 0; i < candidates->len; i++)
        g_array_index(candidates, WhatIf, i).saving_ns += last->lead_ns[i];
}
