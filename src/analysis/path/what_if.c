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
#include "query/path/poll_loops.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"
#include "util/id_table.h"

/* Where locks are seldom busy, a faster thread would overtake the holder, so a brief wait for one gets no longer. */
enum { LIGHT_LOCKS_DIVISOR = 10, BRIEF_LOCK_WAIT_DIVISOR = 100 }; /* of the run */

enum { FEW_THREADS = 8, SLIGHT_DIVISOR = 10 };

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
    double resumed_ns[MAX_CANDIDATES]; /* at worst, the lead at its last edge */
    OwedGains owed[2];                 /* by holds_lock */
} ThreadLead;

typedef struct WhatIfReplay {
    Recording *recording;
    GArray *candidates;
    double share;
    CandidateSet *by_stack;
    GHashTable *threads;
    /* The leads that each has had, by the number of an edge whose wait goes on. */
    GHashTable *wakers;
    double brief_lock_wait_ns; /* or 0 */
    Outlook outlook;
    double best_lead_ns[MAX_CANDIDATES]; /* that any thread has had */
    /* Of those that could wake another, as of a little earlier. */
    double worst_lead_ns[MAX_CANDIDATES];
    guint waits_to_survey;
    double all_gains_ns[MAX_CANDIDATES];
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
        replay->best_lead_ns[i] = MAX(replay->best_lead_ns[i], thread->lead_ns[i]);
    }
    owed->payable_ns -= MIN(owed->payable_ns, active_ns);
    thread->active_ns += active_ns;
    thread->time = MAX(thread->time, time);
    return thread;
}

static void add_gain(WhatIfReplay *replay, const Happening *happening, uint64_t length_ns,
                     double *sums_ns)
{
    size_t stack_count = recording_stacks(replay->recording)->stacks->len;
    CandidateSet set = happening->subject < stack_count ? replay->by_stack[happening->subject] : 0;
    const char *program = recording_process(replay->recording, happening->process)->name;
    for (guint i = 0; i < replay->candidates->len; i++, set >>= 1) {
        const WhatIf *candidate = &g_array_index(replay->candidates, WhatIf, i);
        if (candidate->is_program ? g_str_equal(candidate->name, program) : (bool)(set & 1)) {
            sums_ns[i] += replay->share * (double)length_ns;
            replay->all_gains_ns[i] += replay->share * (double)length_ns;
        }
    }
}

static void resume(WhatIfReplay *replay, ThreadLead *thread, const Happening *edge)
{
    const double *waker_ns = g_hash_table_lookup(replay->wakers, GSIZE_TO_POINTER(edge->subject));
    double waited_ns = (double)MAX(edge->length_ns, 0);
    double spare_ns = waited_ns - (double)edge->length_ns;
    waited_ns += (double)edge->waiter_slack_ns;
    spare_ns += (double)edge->waker_slack_ns;
    thread->holds_lock |= edge->is_lock;
    thread->blocked_count -= edge->has_blocked;
    bool may_overtake =
        edge->may_leave_waker || (edge->is_lock && waited_ns < replay->brief_lock_wait_ns);
    for (guint i = 0; waker_ns && i < replay->candidates->len; i++) {
        double own_ns = thread->lead_ns[i];
        double tied_ns = MIN(own_ns + waited_ns, waker_ns[i] + spare_ns);
        tied_ns = MAX(tied_ns, edge->may_follow_waker ? waker_ns[i] : 0);
        thread->lead_ns[i] = edge->is_start ? waker_ns[i] : MAX(tied_ns, may_overtake ? own_ns : 0);
    }
    if (replay->outlook == OUTLOOK_WORST)
        memcpy(thread->resumed_ns, thread->lead_ns, replay->candidates->len * sizeof(double));
    g_hash_table_remove(replay->wakers, GSIZE_TO_POINTER(edge->subject));
}

/* With many threads it is made only now and then, which keeps the replay linear. */
static void survey_leads(WhatIfReplay *replay, const ThreadLead *waiter)
{
    if (replay->waits_to_survey--)
        return;
    replay->waits_to_survey = g_hash_table_size(replay->threads) / FEW_THREADS;
    memcpy(replay->worst_lead_ns, waiter->lead_ns, sizeof waiter->lead_ns);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, replay->threads);
    for (void *id, *value; g_hash_table_iter_next(&iterator, &id, &value);) {
        const ThreadLead *thread = value;
        const Owner *life = recording_thread(replay->recording, GPOINTER_TO_SIZE(id));
        bool could_wake = thread->blocked_count <= 0 && life->start_time <= waiter->time &&
                          waiter->time <= life->end_time;
        for (guint i = 0; could_wake && i < replay->candidates->len; i++)
            replay->worst_lead_ns[i] = MIN(replay->worst_lead_ns[i], thread->lead_ns[i]);
    }
}

/* At worst its waker is the thread that is furthest behind, and at best the one that is furthest ahead. The order of
 * brief turns is not known, so none of their gains may count, or all may add up. */
static void pass_blind_wait(WhatIfReplay *replay, ThreadLead *thread, uint64_t waited_ns,
                            bool is_turn)
{
    bool is_worst = replay->outlook == OUTLOOK_WORST;
    if (is_worst)
        survey_leads(replay, thread);
    const double *best_ns = is_turn ? replay->all_gains_ns : replay->best_lead_ns;
    for (guint i = 0; i < replay->candidates->len; i++) {
        double own_ns = thread->lead_ns[i];
        double kept_ns = is_turn ? MIN(own_ns, thread->resumed_ns[i]) : own_ns;
        thread->lead_ns[i] = is_worst ? MIN(kept_ns, replay->worst_lead_ns[i])
                                      : CLAMP(best_ns[i], own_ns, own_ns + (double)waited_ns);
    }
}

static void stop_waiting(WhatIfReplay *replay, ThreadLead *thread, const Happening *wait)
{
    uint64_t unwoken_ns = MIN((uint64_t)wait->length_ns, thread->active_ns - thread->mark_ns);
    if (!wait->is_blind)
        add_gain(replay, wait, unwoken_ns, thread->lead_ns);
    else if (unwoken_ns > (uint64_t)wait->length_ns / 2)
        pass_blind_wait(replay, thread, unwoken_ns, wait->is_turn);
    for (guint i = 0; i < replay->candidates->len; i++)
        replay->best_lead_ns[i] = MAX(replay->best_lead_ns[i], thread->lead_ns[i]);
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
        if (happening->is_blind) {
            pass_blind_wait(replay, thread, (uint64_t)happening->length_ns, happening->is_turn);
            break;
        }
        owed->payable_ns += (uint64_t)happening->length_ns;
        add_gain(replay, happening, (uint64_t)happening->length_ns, owed->ns);
        break;
    case BEGINS_WAITING:
        thread->mark_ns = thread->active_ns;
        break;
    case STOPS_WAITING:
        stop_waiting(replay, thread, happening);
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

/* Gives each candidate's saving. Returns whether a flag has left that in doubt. */
static bool run(WhatIfReplay replay, const Query *query, Reading reading, double *savings_ns)
{
    g_autoptr(GHashTable) threads = id_table_new();
    g_autoptr(GHashTable) wakers = id_table_new();
    replay.threads = threads;
    replay.wakers = wakers;
    replay.outlook = reading.outlook;
    RunEnd end = wake_graph_end(replay.recording);
    Happenings all = happenings_sort(query, replay.recording, end.thread, reading);
    if (all.lock_wait_ns < (end.time - end.start) / LIGHT_LOCKS_DIVISOR)
        replay.brief_lock_wait_ns = (double)(end.time - end.start) / BRIEF_LOCK_WAIT_DIVISOR;
    for (const SortedItem *item; (item = sorter_next(all.sorter)) && item->group <= end.time;)
        take(&replay, item);
    path_sorter_close(all.sorter, replay.recording);
    memcpy(savings_ns, thread_at(&replay, end.thread, end.time)->lead_ns,
           MAX_CANDIDATES * sizeof(double));
    return all.has_doubts;
}

/* A poll that finds its flag a round sooner may also find it more promptly. */
static double longest_poll_delay_ns(Recording *recording)
{
    uint64_t delay_ns = 0;
    g_autoptr(GList) loops = g_hash_table_get_values(poll_loops_of(recording));
    for (const GList *link = loops; link; link = link->next) {
        const PollLoop *loop = link->data;
        delay_ns = MAX(delay_ns, loop->end - loop->work_end);
    }
    return (double)delay_ns;
}

void what_if_replay(const Query *query, Recording *recording, double share, bool has_blind_path,
                    GArray *candidates)
{
    g_autofree CandidateSet *by_stack = mark_stacks(&query->style, recording, candidates);
    WhatIfReplay replay = {recording, candidates, share, by_stack};
    double usual_ns[MAX_CANDIDATES];
    double least_ns[MAX_CANDIDATES];
    double most_ns[MAX_CANDIDATES];
    bool has_doubts = run(replay, query, (Reading){OUTLOOK_USUAL}, usual_ns) || has_blind_path;
    if (has_doubts) {
        run(replay, query, (Reading){OUTLOOK_WORST, has_blind_path}, least_ns);
        run(replay, query, (Reading){OUTLOOK_BEST, !recording_setting(recording, WAKEUPS_SETTING)},
            most_ns);
    }
    double delay_ns = longest_poll_delay_ns(recording);
    for (guint i = 0; i < candidates->len; i++) {
        WhatIf *candidate = &g_array_index(candidates, WhatIf, i);
        candidate->saving_ns += usual_ns[i];
        candidate->least_ns += has_doubts ? MIN(usual_ns[i], least_ns[i]) : usual_ns[i];
        double open_ns = has_doubts ? MAX(most_ns[i] - usual_ns[i], 0) : 0;
        candidate->most_ns +=
            usual_ns[i] + open_ns + (open_ns > delay_ns / SLIGHT_DIVISOR ? delay_ns : 0);
    }
}

void what_if_gone(const Query *query, Recording *recording, GArray *candidates,
                  double most_ns[MAX_CANDIDATES])
{
    g_autofree CandidateSet *by_stack = mark_stacks(&query->style, recording, candidates);
    run((WhatIfReplay){recording, candidates, 1, by_stack}, query,
        (Reading){OUTLOOK_BEST, !recording_setting(recording, WAKEUPS_SETTING),
                  .spares_computing = true},
        most_ns);
}
