/* A thread that polls a flag sees it within one round of its loop. */
#include "query/path/told_ends.h"

#include "base/clock.h"
#include "query/scan/owners.h"
#include "util/id_table.h"

#define EXIT_NS (2 * NS_PER_MS) /* from a thread's last word to its end, or one join to the next */
#define SHORTEST_LIFE_NS (20 * NS_PER_MS)

/* Each is a part of the thread's life. */
enum { BUSY_ROUND_DIVISOR = 100, LATE_JOIN_DIVISOR = 1000, NOTABLE_DIVISOR = 10, FED_DIVISOR = 50 };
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
    /* Threads that it joins one after the other were told before the first. */
    uint64_t joins_start;
    uint64_t joins_end;
    bool has_joined;
} ThreadHabits;

struct ToldEnds {
    Recording *recording;
    GHashTable *habits; /* by thread; read at the first join */
};

ToldEnds *told_ends_new(Recording *recording)
{
    return g_memdup2(&(ToldEnds){recording}, sizeof(ToldEnds));
}

void told_ends_free(ToldEnds *ends)
{
    g_clear_pointer(&ends->habits, g_hash_table_unref);
    g_free(ends);
}

static ThreadHabits *habits_of(const ToldEnds *ends, uint64_t thread)
{
    return id_table_get(ends->habits, thread, sizeof(ThreadHabits));
}

static void add_wait(WaitSum *sum, const uint64_t *row)
{
    sum->ns += row[WAIT_DURATION];
    sum->count += row[WAIT_COUNT];
}

static void read_habits(ToldEnds *ends)
{
    ends->habits = id_table_new();
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) waits = scan_open(ends->recording, &waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row)) {
        uint64_t state = row[WAIT_STATE];
        if (state != WAIT_SLEEP && !wait_may_have_waker(state))
            continue;
        ThreadHabits *habits = habits_of(ends, row[WAIT_THREAD]);
        add_wait(state == WAIT_SLEEP ? &habits->sleeps : &habits->blind, row);
        if (state == WAIT_FUTEX || state == WAIT_PIPE)
            add_wait(&habits->turns, row);
    }
    g_autoptr(Scan) edges = scan_open(ends->recording, &wakeups_table, ALL_COLUMNS);
    while (scan_next_row(edges, row)) {
        if (!row[WAKEUP_WAKER_THREAD])
            continue;
        ThreadHabits *habits = habits_of(ends, row[WAKEUP_THREAD]);
        uint64_t ns = row[WAKEUP_DURATION] + row[WAKEUP_TIMEOUTS];
        habits->blind.ns -= MIN(habits->blind.ns, ns);
        habits->turns.ns -= MIN(habits->turns.ns, ns);
        if (row[WAKEUP_KIND] != WAKE_LOCK)
            habits->wake_time = MAX(habits->wake_time, row[WAKEUP_TIME] + row[WAKEUP_DURATION]);
    }
}

static bool fills(WaitSum sum, uint64_t life_ns)
{
    return sum.ns > life_ns - life_ns / NOTABLE_DIVISOR;
}

static bool recurs(WaitSum sum, uint64_t life_ns)
{
    return sum.count >= LEAST_ROUNDS && sum.ns > life_ns / FED_DIVISOR;
}

/* Returns in how many rounds the thread slept, or 0. One that does little but wait may do so with a time limit. */
static uint64_t count_rounds(const ThreadHabits *habits, uint64_t life_ns)
{
    if (fills(habits->blind, life_ns))
        return recurs(habits->blind, life_ns) ? habits->blind.count : 0;
    bool sleeps_in_loop = fills(habits->sleeps, life_ns) ? habits->sleeps.count >= LEAST_SLEEPS
                                                         : recurs(habits->sleeps, life_ns);
    return sleeps_in_loop ? habits->sleeps.count : 0;
}

/* One that is fed by a waker whom no edge names could have ended sooner by no more than it waited. One that never
 * waited, while its joiner did, may be what held that up. */
static uint64_t slack_ns(const ThreadHabits *own, const ThreadHabits *joiner, uint64_t life_ns)
{
    bool is_coupled = recurs(own->blind, life_ns) || recurs(joiner->turns, life_ns);
    return is_coupled && own->sleeps.ns <= life_ns / NOTABLE_DIVISOR ? own->blind.ns : life_ns;
}

/* Java and Python join by a condition or a semaphore. */
static bool is_join(const WakeEdge *edge, const Owner *waker)
{
    return edge->kind == WAKE_JOIN || (edge->kind > WAKE_LOCK && edge->kind <= WAKE_FUTEX &&
                                       waker->end_time < edge->woken + EXIT_NS);
}

/* The other way round: the joiner slept in a loop, and came within one round of the thread's end. */
static bool was_watched(const WakeEdge *edge, const ThreadHabits *joiner, uint64_t life_ns)
{
    WaitSum sleeps = joiner->sleeps;
    return !edge_is_binding(edge) && sleeps.count >= LEAST_SLEEPS && fills(sleeps, life_ns) &&
           edge->start < edge->woken + sleeps.ns / sleeps.count + EXIT_NS;
}

static WakeEdge flag_edge(uint64_t time, uint32_t poller, uint32_t setter, uint64_t idle_ns)
{
    return (WakeEdge){time, time + 1, time, poller, setter, WAKE_PRESUMED, idle_ns};
}

bool told_ends_take(ToldEnds *ends, WakeEdge *edge, WakeEdge *telling)
{
    const Owner *thread = recording_thread(ends->recording, edge->waker);
    uint64_t life_ns = edge->woken - MIN(edge->woken, thread->start_time);
    if (life_ns < SHORTEST_LIFE_NS || !is_join(edge, thread))
        return false;
    if (!ends->habits)
        read_habits(ends);
    const ThreadHabits *own = habits_of(ends, edge->waker);
    ThreadHabits *joiner = habits_of(ends, edge->thread);
    if (!joiner->has_joined && edge_is_binding(edge) && recurs(joiner->turns, life_ns)) {
        edge->presumed_ns = joiner->turns.ns;
        joiner->has_joined = true;
    }
    bool follows = edge->start < joiner->joins_end + EXIT_NS;
    if (!follows && was_watched(edge, joiner, life_ns)) {
        *telling = flag_edge(edge->woken, edge->thread, edge->waker, life_ns);
        return true;
    }
    uint64_t start =
        follows ? joiner->joins_start : edge->start - MIN(edge->start, edge->timeouts_ns);
    uint64_t rounds = count_rounds(own, life_ns);
    uint64_t busy_round_ns = life_ns / BUSY_ROUND_DIVISOR;
    /* If it has just been woken, the edges tell all. */
    if (edge->woken + busy_round_ns < start ||
        edge->woken > start + busy_round_ns + (rounds ? life_ns / rounds : 0) ||
        own->wake_time + life_ns / NOTABLE_DIVISOR > edge->woken)
        return false;
    edge->is_tie = !rounds && !recurs(own->blind, life_ns) && !recurs(joiner->blind, life_ns);
    if (edge->woken + life_ns / LATE_JOIN_DIVISOR < start)
        return false;
    joiner->joins_start = start;
    joiner->joins_end = edge->end;
    *telling = flag_edge(MIN(start, edge->woken - 1) - 1, edge->waker, edge->thread,
                         slack_ns(own, joiner, life_ns));
    telling->is_tie = edge->is_tie;
    return true;
}
