/* A thread that polls a flag sees it within one round of its loop. */
#include "query/path/close_joins.h"

#include "query/scan/owners.h"
#include "query/scan/run_facts.h"
#include "util/id_table.h"

#define SHUTDOWN_NS (5 * NS_PER_MS)
#define SHORTEST_LIFE_NS (20 * NS_PER_MS)

/* Each is a part of the thread's life. */
enum { BUSY_ROUND_DIVISOR = 100, LATE_JOIN_DIVISOR = 1000, NOTABLE_DIVISOR = 10, FED_DIVISOR = 50 };
enum { TIE_DIVISOR = 20 };

enum { LEAST_ROUNDS = 4, LEAST_SLEEPS = 2 };

typedef struct WaitSum {
    uint64_t ns;
    uint64_t count;
} WaitSum;

typedef struct ThreadHabits {
    WaitSum sleeps;
    WaitSum blind; /* the waits that another thread may have ended, less those that have an edge */
    WaitSum turns; /* those of them that are on a futex or a pipe, and so hardly for the outside */
    uint64_t wake_time; /* the last, but for locks */
} ThreadHabits;

typedef struct Joiner {
    /* Threads that it joins one after the other were told before the first. */
    uint64_t joins_start;
    uint64_t joins_end;
    bool has_spent_turns;
} Joiner;

struct CloseJoins {
    Recording *recording;
    GHashTable *joiners;
};

/* One join, with what is known of its two threads. */
typedef struct Meeting {
    const WakeEdge *edge;
    const ThreadHabits *own;
    const ThreadHabits *joiner;
    uint64_t life_ns;
    uint64_t arrival; /* of the joiner, at its first try */
} Meeting;

CloseJoins *close_joins_new(Recording *recording)
{
    return g_memdup2(&(CloseJoins){recording, id_table_new()}, sizeof(CloseJoins));
}

void close_joins_free(CloseJoins *joins)
{
    g_hash_table_unref(joins->joiners);
    g_free(joins);
}

static ThreadHabits *habits_of(GHashTable *all, uint64_t thread)
{
    return id_table_get(all, thread, sizeof(ThreadHabits));
}

static void add_wait(WaitSum *sum, const uint64_t *row)
{
    sum->ns += row[WAIT_DURATION];
    sum->count += row[WAIT_COUNT];
}

static GHashTable *read_habits(Recording *recording)
{
    GHashTable *all = id_table_new();
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) waits = scan_open(recording, &waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row)) {
        uint64_t state = row[WAIT_STATE];
        if (state != WAIT_SLEEP && !wait_may_have_waker(state))
            continue;
        ThreadHabits *habits = habits_of(all, row[WAIT_THREAD]);
        add_wait(state == WAIT_SLEEP ? &habits->sleeps : &habits->blind, row);
        if (state == WAIT_FUTEX || state == WAIT_PIPE)
            add_wait(&habits->turns, row);
    }
    g_autoptr(Scan) edges = scan_open(recording, &wakeups_table, ALL_COLUMNS);
    while (scan_next_row(edges, row)) {
        if (!row[WAKEUP_WAKER_THREAD])
            continue;
        ThreadHabits *habits = habits_of(all, row[WAKEUP_THREAD]);
        uint64_t ns = row[WAKEUP_DURATION] + row[WAKEUP_TIMEOUTS];
        habits->blind.ns -= MIN(habits->blind.ns, ns);
        habits->turns.ns -= MIN(habits->turns.ns, ns);
        if (row[WAKEUP_KIND] != WAKE_LOCK)
            habits->wake_time = MAX(habits->wake_time, row[WAKEUP_TIME] + row[WAKEUP_DURATION]);
    }
    return all;
}

static bool fills(WaitSum sum, uint64_t life_ns)
{
    return sum.ns > life_ns - life_ns / NOTABLE_DIVISOR;
}

static bool recurs(WaitSum sum, uint64_t life_ns)
{
    return sum.count >= LEAST_ROUNDS && sum.ns > life_ns / FED_DIVISOR;
}

/* Returns the sleeps of the thread's loop, if it has one. One that does little but wait may do so with a time limit. */
static WaitSum find_rounds(const ThreadHabits *habits, uint64_t life_ns)
{
    if (fills(habits->blind, life_ns))
        return recurs(habits->blind, life_ns) ? habits->blind : (WaitSum){0};
    bool sleeps_in_loop = fills(habits->sleeps, life_ns) ? habits->sleeps.count >= LEAST_SLEEPS
                                                         : recurs(habits->sleeps, life_ns);
    return sleeps_in_loop ? habits->sleeps : (WaitSum){0};
}

/* Java and Python join by a condition or a semaphore. */
static bool is_join(const WakeEdge *edge, const Owner *waker)
{
    return edge->kind == WAKE_JOIN || (edge->kind > WAKE_LOCK && edge->kind <= WAKE_FUTEX &&
                                       waker->end_time < edge->woken + THREAD_EXIT_NS);
}

/* The joiner slept in many rounds, and came within one of the thread's end. */
static void judge_watching(const Meeting *meeting, JoinDoubt *doubt)
{
    const WakeEdge *edge = meeting->edge;
    WaitSum sleeps = meeting->joiner->sleeps;
    if (edge_is_binding(edge) || sleeps.count < LEAST_ROUNDS || !fills(sleeps, meeting->life_ns))
        return;
    uint64_t round_ns = sleeps.ns / sleeps.count;
    if (round_ns <= meeting->life_ns / TIE_DIVISOR &&
        edge->start < edge->woken + round_ns + THREAD_EXIT_NS)
        *doubt = (JoinDoubt){sleeps.ns, .may_have_watched = true, .is_reversed = true};
}

/* The thread ended within one round of the `start` at which it may have been told to. If it has just been woken, the
 * edges tell all. */
static void judge_telling(const Meeting *meeting, uint64_t start, bool has_wakeups,
                          JoinDoubt *doubt)
{
    const WakeEdge *edge = meeting->edge;
    const ThreadHabits *own = meeting->own;
    uint64_t life_ns = meeting->life_ns;
    WaitSum rounds = find_rounds(own, life_ns);
    /* A pool's idle threads are told to end a little before the first join. */
    uint64_t shutdown_ns = fills(own->blind, life_ns) ? SHUTDOWN_NS : 0;
    uint64_t busy_round_ns = MAX(life_ns / BUSY_ROUND_DIVISOR, shutdown_ns);
    if (edge->woken + busy_round_ns < start ||
        edge->woken > start + busy_round_ns + (rounds.count ? life_ns / rounds.count : 0) ||
        own->wake_time + life_ns / NOTABLE_DIVISOR > edge->woken)
        return;
    doubt->may_not_wait = edge->woken + MAX(life_ns / LATE_JOIN_DIVISOR, shutdown_ns) >= start;
    if (!doubt->may_not_wait)
        return;
    uint64_t idle_ns =
        MAX(rounds.count >= TIE_DIVISOR ? rounds.ns : 0, has_wakeups ? 0 : own->blind.ns);
    doubt->is_reversed = edge_is_binding(edge) &&
                         edge->woken <= meeting->arrival + life_ns / TIE_DIVISOR &&
                         meeting->joiner->blind.ns <= idle_ns + life_ns / 2;
    if (edge_is_binding(edge) && !doubt->is_reversed)
        return;
    doubt->idle_ns = idle_ns;
    doubt->is_idle_sure = !has_wakeups && idle_ns == own->blind.ns &&
                          edge->woken < start + life_ns / MAX(own->blind.count, 1) / TIE_DIVISOR;
}

/* Two busy threads that end together may have polled each other, or shared out their jobs. */
static bool is_busy_tie(const Meeting *meeting)
{
    const ThreadHabits *own = meeting->own;
    uint64_t life_ns = meeting->life_ns;
    uint64_t woken = meeting->edge->woken;
    return MAX(woken, meeting->arrival) - MIN(woken, meeting->arrival) <= life_ns / TIE_DIVISOR &&
           own->sleeps.ns + own->blind.ns <= life_ns / NOTABLE_DIVISOR &&
           own->wake_time + life_ns / NOTABLE_DIVISOR <= woken;
}

JoinDoubt close_joins_judge(CloseJoins *joins, const WakeEdge *edge)
{
    JoinDoubt doubt = {0};
    const Owner *thread = recording_thread(joins->recording, edge->waker);
    uint64_t life_ns = edge->woken - MIN(edge->woken, thread->start_time);
    if (life_ns < SHORTEST_LIFE_NS || !is_join(edge, thread))
        return doubt;
    GHashTable *habits = recording_cached_table(joins->recording, "thread habits", read_habits);
    Meeting meeting = {edge, habits_of(habits, edge->waker), habits_of(habits, edge->thread),
                       life_ns, edge->start - MIN(edge->start, edge->timeouts_ns)};
    Joiner *joiner = id_table_get(joins->joiners, edge->thread, sizeof *joiner);
    if (!joiner->has_spent_turns && edge_is_binding(edge) &&
        recurs(meeting.joiner->turns, life_ns)) {
        doubt.idle_ns = meeting.joiner->turns.ns;
        joiner->has_spent_turns = true;
    }
    bool follows = edge->start < joiner->joins_end + THREAD_EXIT_NS;
    uint64_t start = follows ? joiner->joins_start : meeting.arrival;
    if (!follows)
        judge_watching(&meeting, &doubt);
    if (!doubt.may_have_watched)
        judge_telling(&meeting, start, recording_setting(joins->recording, WAKEUPS_SETTING),
                      &doubt);
    doubt.has_blind_waker = meeting.own->blind.ns > life_ns / NOTABLE_DIVISOR;
    if (doubt.may_not_wait) {
        joiner->joins_start = start;
        joiner->joins_end = edge->end;
    }
    if (is_busy_tie(&meeting))
        doubt.may_not_wait = doubt.may_have_watched = true;
    return doubt;
}
