/* A thread that polls a flag sees it within one round of its loop. */
#include "query/path/told_ends.h"

#include "base/clock.h"
#include "query/scan/owners.h"

#define EXIT_NS (2 * NS_PER_MS) /* from a thread's last word to its end, or one join to the next */
#define SHORTEST_LIFE_NS (20 * NS_PER_MS)

/* Each is a part of the thread's life. */
enum { BUSY_ROUND_DIVISOR = 100, LATE_JOIN_DIVISOR = 1000, NOTABLE_DIVISOR = 10 };
enum { LEAST_ROUNDS = 4, FED_DIVISOR = 50 };

typedef struct ThreadHabits {
    uint64_t asleep_ns;
    uint64_t blind_ns; /* in waits that another thread may have ended */
    uint64_t sleep_count;
    uint64_t blind_count;
    uint64_t wake_time; /* the last, but for locks */
} ThreadHabits;

/* Threads that are joined one after the other were told before the first. */
typedef struct JoinRun {
    uint64_t start;
    uint64_t end;
} JoinRun;

struct ToldEnds {
    Recording *recording;
    GHashTable *runs;   /* by joiner */
    GHashTable *habits; /* by thread; read when first needed */
};

ToldEnds *told_ends_new(Recording *recording)
{
    return g_memdup2(&(ToldEnds){recording, g_hash_table_new_full(NULL, NULL, NULL, g_free)},
                     sizeof(ToldEnds));
}

void told_ends_free(ToldEnds *ends)
{
    g_hash_table_unref(ends->runs);
    g_clear_pointer(&ends->habits, g_hash_table_unref);
    g_free(ends);
}

static ThreadHabits *habits_of(const ToldEnds *ends, uint64_t thread)
{
    ThreadHabits *habits = g_hash_table_lookup(ends->habits, GSIZE_TO_POINTER(thread));
    if (!habits)
        g_hash_table_insert(ends->habits, GSIZE_TO_POINTER(thread),
                            habits = g_new0(ThreadHabits, 1));
    return habits;
}

static void read_habits(ToldEnds *ends)
{
    ends->habits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) waits = scan_open(ends->recording, &waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row)) {
        bool is_sleep = row[WAIT_STATE] == WAIT_SLEEP;
        if (!is_sleep && !wait_may_have_waker(row[WAIT_STATE]))
            continue;
        ThreadHabits *habits = habits_of(ends, row[WAIT_THREAD]);
        *(is_sleep ? &habits->asleep_ns : &habits->blind_ns) += row[WAIT_DURATION];
        *(is_sleep ? &habits->sleep_count : &habits->blind_count) += row[WAIT_COUNT];
    }
    g_autoptr(Scan) edges = scan_open(ends->recording, &wakeups_table, ALL_COLUMNS);
    while (scan_next_row(edges, row)) {
        if (!row[WAKEUP_WAKER_THREAD])
            continue;
        ThreadHabits *habits = habits_of(ends, row[WAKEUP_THREAD]);
        habits->blind_ns -= MIN(habits->blind_ns, row[WAKEUP_DURATION]);
        if (row[WAKEUP_KIND] != WAKE_LOCK)
            habits->wake_time = MAX(habits->wake_time, row[WAKEUP_TIME] + row[WAKEUP_DURATION]);
    }
}

/* A thread that does little but wait may be waiting with a time limit. */
static uint64_t round_ns(const ThreadHabits *habits, uint64_t life_ns)
{
    bool only_waits = habits->blind_ns > life_ns - life_ns / NOTABLE_DIVISOR;
    uint64_t count = only_waits                                      ? habits->blind_count
                     : habits->asleep_ns > life_ns / NOTABLE_DIVISOR ? habits->sleep_count
                                                                     : 0;
    return life_ns / BUSY_ROUND_DIVISOR + (count >= LEAST_ROUNDS ? life_ns / count : 0);
}

/* One that is fed by a waker whom no edge names could have ended sooner by no more than it waited. One that never
 * waited, while its joiner did, may be what held that up. */
static uint64_t slack_ns(const ThreadHabits *own, const ThreadHabits *joiner, uint64_t life_ns)
{
    if (own->asleep_ns > life_ns / NOTABLE_DIVISOR)
        return life_ns;
    bool is_fed = own->blind_count >= LEAST_ROUNDS && own->blind_ns > life_ns / FED_DIVISOR;
    bool feeds = joiner->blind_count >= LEAST_ROUNDS && joiner->blind_ns > life_ns / FED_DIVISOR;
    return is_fed || feeds ? own->blind_ns : life_ns;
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
    return !edge_is_binding(edge) && joiner->sleep_count >= LEAST_ROUNDS &&
           joiner->asleep_ns > life_ns - life_ns / NOTABLE_DIVISOR &&
           edge->start < edge->woken + joiner->asleep_ns / joiner->sleep_count + EXIT_NS;
}

bool told_ends_take(ToldEnds *ends, const WakeEdge *edge, WakeEdge *telling)
{
    const Owner *thread = recording_thread(ends->recording, edge->waker);
    uint64_t life_ns = edge->woken - MIN(edge->woken, thread->start_time);
    if (life_ns < SHORTEST_LIFE_NS || !is_join(edge, thread))
        return false;
    const JoinRun *run = g_hash_table_lookup(ends->runs, GUINT_TO_POINTER(edge->thread));
    bool follows = run && edge->start < run->end + EXIT_NS;
    uint64_t start = follows ? run->start : edge->start - MIN(edge->start, edge->timeouts_ns);
    if (edge->woken > start + life_ns / 2)
        return false;
    if (!ends->habits)
        read_habits(ends);
    const ThreadHabits *own = habits_of(ends, edge->waker);
    const ThreadHabits *joiner = habits_of(ends, edge->thread);
    if (!follows && was_watched(edge, joiner, life_ns)) {
        *telling = (WakeEdge){edge->woken - 1, edge->start,   edge->woken, edge->thread,
                              edge->waker,     WAKE_PRESUMED, life_ns};
        return true;
    }
    /* If it has just been woken, the edges tell all. */
    if (edge->woken + life_ns / LATE_JOIN_DIVISOR < start ||
        edge->woken > start + round_ns(own, life_ns) ||
        own->wake_time + life_ns / NOTABLE_DIVISOR > edge->woken)
        return false;
    g_hash_table_insert(ends->runs, GUINT_TO_POINTER(edge->thread),
                        g_memdup2(&(JoinRun){start, edge->end}, sizeof(JoinRun)));
    uint64_t time = MIN(start, edge->woken - 1);
    *telling = (WakeEdge){time,
                          time,
                          time - 1,
                          edge->waker,
                          edge->thread,
                          WAKE_PRESUMED,
                          slack_ns(own, joiner, life_ns)};
    return true;
}
