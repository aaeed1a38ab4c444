/* Replays the run in order of time, and keeps for each thread and candidate how far ahead it would be. A wait ends
 * when both the waiter and the waker have come that far.
 *
 * A sample stands for more time than may lie between two wake-ups. So its gain is owed to the thread, and is paid as the
 * thread goes on. So is that of a sum of brief waits, unless its look fell in an edge. What is owed from inside a
 * contended lock is paid only inside one, and likewise outside, since only the first reaches the next holder.
 *
 * A thread that waits with a time limit, again and again until it is woken, has waited for its waker all along. */
#include "analysis/path/what_if.h"

#include "analysis/path/happenings.h"
#include "query/path/critical_path.h"
#include "query/scan/owners.h"
#include "util/id_table.h"

/* Where locks are seldom busy, a faster thread would overtake the holder, so a brief wait for one gets no longer. */
enum { LIGHT_LOCKS_DIVISOR = 10, BRIEF_LOCK_WAIT_DIVISOR = 100 }; /* of the run */

typedef unsigned __int128 CandidateSet;

typedef struct OwedGains {
    uint64_t payable_ns; /* for how much longer the thread pays them */
    double ns[MAX_CANDIDATES];
} OwedGains;

typedef struct ThreadLead {
    uint64_t time;
    uint64_t active_ns; /* outside of edges' waits */
    uint64_t mark_ns;   /* of that, when its other wait began */
    bool holds_lock;
    int blocked_count;
    double lead_ns[MAX_CANDIDATES];
    OwedGains owed[2]; /* by holds_lock */
} ThreadLead;

typedef struct WhatIfReplay {
    Recording *recording;
    GArray *candidates;
    double share;
    CandidateSet *by_stack;
    GHashTable *threads;
    GHashTable
        *wakers; /* the leads that each has had, by the number of an edge whose wait goes on */
    double brief_lock_wait_ns; /* or 0 */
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

static ThreadLead *thread_at(WhatIfReplay *replay, uint64_t id, uint64_t time)
{
    ThreadLead *thread = g_hash_table_lookup(replay->threads, GSIZE_TO_POINTER(id));
    if (!thread)
        g_hash_table_insert(replay->threads, GSIZE_TO_POINTER(id),
                            thread = g_memdup2(&(ThreadLead){time}, sizeof *thread));
    uint64_t active_ns = thread->blocked_count > 0 ? 0 : time - MIN(time, thread->time);
    double most_ns = replay->share * (double)active_ns;
    OwedGains *owed = &thread->owed[thread->holds_lock];
    for (guint i = 0; active_ns && owed->payable_ns && i < replay->candidates->len; i++) {
        double paid_ns = MIN(owed->ns[i], most_ns);
        owed->ns[i] -= paid_ns;
        thread->lead_ns[i] += paid_ns;
    }
    owed->payable_ns -= MIN(owed->payable_ns, active_ns);
    thread->active_ns += active_ns;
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

static void resume(WhatIfReplay *replay, ThreadLead *thread, const Happening *edge)
{
    const double *waker_ns = g_hash_table_lookup(replay->wakers, GSIZE_TO_POINTER(edge->subject));
    double waited_ns = (double)MAX(edge->length_ns, 0);
    double spare_ns = waited_ns - (double)edge->length_ns;
    waited_ns += (double)edge->timeouts_ns;
    thread->holds_lock |= edge->is_lock;
    thread->blocked_count -= edge->has_blocked;
    bool may_overtake = edge->is_lock && waited_ns < replay->brief_lock_wait_ns;
    for (guint i = 0; waker_ns && i < replay->candidates->len; i++) {
        double own_ns = thread->lead_ns[i];
        double tied_ns = MIN(own_ns + waited_ns, waker_ns[i] + spare_ns);
        thread->lead_ns[i] = edge->is_start         ? waker_ns[i]
                             : edge->follows_either ? MAX(own_ns, waker_ns[i])
                             : may_overtake         ? MAX(own_ns, tied_ns)
                                                    : tied_ns;
    }
    g_hash_table_remove(replay->wakers, GSIZE_TO_POINTER(edge->subject));
}

static void take(WhatIfReplay *replay, const SortedItem *item)
{
    const Happening *happening = (const Happening *)item->words;
    uint64_t id = item->time / HAPPENING_KINDS;
    ThreadLead *thread = thread_at(replay, id, item->group);
    OwedGains *owed = &thread->owed[thread->holds_lock];
    switch (item->time % HAPPENING_KINDS) {
    case GAINS:
        if (happening->lapses_in_edge && thread->blocked_count > 0)
            break;
        owed->payable_ns += (uint64_t)happening->length_ns;
        add_gain(replay, happening, (uint64_t)happening->length_ns, owed->ns);
        break;
    case BEGINS_WAITING:
        thread->mark_ns = thread->active_ns;
        break;
    case STOPS_WAITING:
        add_gain(replay, happening,
                 MIN((uint64_t)happening->length_ns, thread->active_ns - thread->mark_ns),
                 thread->lead_ns);
        break;
    case WAKES:
        thread->holds_lock &= !happening->is_lock;
        g_hash_table_insert(replay->wakers, GSIZE_TO_POINTER(happening->subject),
                            g_memdup2(thread->lead_ns, replay->candidates->len * sizeof(double)));
        break;
    case BLOCKS:
        thread->blocked_count++;
        break;
    case RESUMES:
        resume(replay, thread, happening);
        break;
    default:
        g_hash_table_remove(replay->threads, GSIZE_TO_POINTER(id));
    }
}

/* Gives each candidate's saving. Returns whether that depends on the presumption. */
static bool run(WhatIfReplay replay, const Query *query, Presumption presumption,
                double *savings_ns)
{
    g_autoptr(GHashTable) threads = id_table_new();
    g_autoptr(GHashTable) wakers = id_table_new();
    replay.threads = threads;
    replay.wakers = wakers;
    RunEnd end = wake_graph_end(replay.recording);
    Happenings all = happenings_sort(query, replay.recording, end.thread, presumption);
    if (all.lock_wait_ns < (end.time - end.start) / LIGHT_LOCKS_DIVISOR)
        replay.brief_lock_wait_ns = (double)(end.time - end.start) / BRIEF_LOCK_WAIT_DIVISOR;
    for (const SortedItem *item; (item = sorter_next(all.sorter)) && item->group <= end.time;)
        take(&replay, item);
    path_sorter_close(all.sorter, replay.recording);
    memcpy(savings_ns, thread_at(&replay, end.thread, end.time)->lead_ns,
           MAX_CANDIDATES * sizeof(double));
    return all.has_doubts;
}

void what_if_replay(const Query *query, Recording *recording, double share, bool finds_bounds,
                    GArray *candidates)
{
    g_autofree CandidateSet *by_stack = mark_stacks(&query->style, recording, candidates);
    WhatIfReplay replay = {recording, candidates, share, by_stack};
    double likely_ns[MAX_CANDIDATES];
    double least_ns[MAX_CANDIDATES];
    double most_ns[MAX_CANDIDATES];
    bool has_doubts = run(replay, query, PRESUME_LIKELY, likely_ns) && finds_bounds;
    if (has_doubts) {
        run(replay, query, PRESUME_NOTHING, least_ns);
        run(replay, query, PRESUME_EITHER_WAY, most_ns);
    }
    for (guint i = 0; i < candidates->len; i++) {
        WhatIf *candidate = &g_array_index(candidates, WhatIf, i);
        candidate->saving_ns += likely_ns[i];
        candidate->least_ns += has_doubts ? MIN(likely_ns[i], least_ns[i]) : likely_ns[i];
        candidate->most_ns +=
            has_doubts ? MAX(likely_ns[i], MAX(least_ns[i], most_ns[i])) : likely_ns[i];
    }
}
