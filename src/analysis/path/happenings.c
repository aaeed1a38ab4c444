/* Chooses the rows that a change could shorten. Of a sum of brief waits whose moments are not known, that is the part
 * that the thread's edges leave over. */
#include "analysis/path/happenings.h"

#include "query/path/poll_loops.h"
#include "query/path/wake_graph.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"
#include "tables/tasks.h"
#include "util/id_table.h"

#define LONGEST_TURN_NS (10 * NS_PER_MS)

/* What one thread has waited in all, where another may have ended the wait. */
typedef struct WaitTotals {
    uint64_t edge_ns;
    uint64_t spread_ns; /* in sums that earn a gain, and whose moments are not known */
    uint64_t other_ns;
    uint64_t sleep_ns;
    uint64_t polled_ns; /* in loops that have waited for a child */
    bool has_lock_edges;
} WaitTotals;

typedef struct Gatherer {
    Recording *recording;
    Happenings *all;
    GHashTable *totals; /* by thread */
    bool has_wakeups;
    Reading reading;
    GHashTable *poll_loops;
    uint64_t edge_count;
} Gatherer;

static WaitTotals *totals_of(const Gatherer *gatherer, uint64_t thread)
{
    return id_table_get(gatherer->totals, thread, sizeof(WaitTotals));
}

static void add(Gatherer *gatherer, uint64_t time, uint64_t thread, HappeningKind kind,
                Happening happening)
{
    *(Happening *)sorter_add(gatherer->all->sorter, time, thread * HAPPENING_KINDS + kind,
                             sizeof happening) = happening;
}

static void add_edge(void *context, const WakeEdge *edge)
{
    Gatherer *gatherer = context;
    Outlook outlook = gatherer->reading.outlook;
    JoinDoubt doubt = edge->doubt;
    gatherer->all->has_doubts |= doubt.may_not_wait || doubt.may_have_watched || doubt.idle_ns ||
                                 (doubt.has_blind_waker && !gatherer->has_wakeups);
    Happening happening = {++gatherer->edge_count,
                           (int64_t)(edge->woken - edge->start),
                           .is_start = edge_is_fresh_start(edge),
                           .is_lock = edge->kind == WAKE_LOCK,
                           .may_leave_waker = outlook == OUTLOOK_BEST && doubt.may_not_wait,
                           .may_follow_waker = outlook == OUTLOOK_BEST && doubt.may_have_watched,
                           .waiter_slack_ns = edge->timeouts_ns};
    if (outlook != OUTLOOK_WORST || doubt.is_idle_sure)
        *(edge_is_followed(edge) ? &happening.waiter_slack_ns : &happening.waker_slack_ns) +=
            doubt.idle_ns;
    add(gatherer, MIN(edge->woken, recording_thread(gatherer->recording, edge->waker)->end_time),
        edge->waker, WAKES, happening);
    happening.has_blocked = edge->end > edge->start;
    WaitTotals *totals = totals_of(gatherer, edge->thread);
    gatherer->all->lock_wait_ns += happening.is_lock ? (uint64_t)MAX(happening.length_ns, 0) : 0;
    totals->has_lock_edges |= happening.is_lock;
    *(edge->is_polled ? &totals->polled_ns : &totals->edge_ns) +=
        edge->end - MIN(edge->end, edge->start);
    if (happening.has_blocked)
        add(gatherer, edge->start, edge->thread, BLOCKS, happening);
    add(gatherer, edge->end, edge->thread, RESUMES, happening);
}

/* Its gain begins with the time that it stands for, unless its own moment must tell whether a lock was held. */
static void add_sample(Gatherer *gatherer, const uint64_t *row)
{
    uint64_t thread = row[SAMPLE_THREAD];
    uint64_t earlier_ns = totals_of(gatherer, thread)->has_lock_edges
                              ? 0
                              : row[SAMPLE_WEIGHT] / (row[SAMPLE_SAMPLER] ? 2 : 1);
    add(gatherer,
        MAX(row[SAMPLE_TIME] - MIN(row[SAMPLE_TIME], earlier_ns),
            recording_thread(gatherer->recording, thread)->start_time),
        thread, GAINS,
        (Happening){row[SAMPLE_STACK], (int64_t)row[SAMPLE_WEIGHT], (uint32_t)row[SAMPLE_PROCESS]});
}

/* A wait for another of the run's threads lasts as long as that takes. */
static bool may_be_shortened(const Gatherer *gatherer, uint64_t state)
{
    if (!wait_may_have_waker(state))
        return state != WAIT_RUNNABLE;
    return state == WAIT_SOCKET || state == WAIT_POLL ||
           (gatherer->has_wakeups && state == WAIT_FUTEX);
}

static bool is_spread(const uint64_t *wait)
{
    return wait[WAIT_SUMMED] && wait[WAIT_STRETCH] != 1;
}

static void add_waiting(Gatherer *gatherer, const uint64_t *row, Happening wait)
{
    uint64_t time = row[WAIT_TIME];
    add(gatherer, time, row[WAIT_THREAD], row[WAIT_SUMMED] ? GAINS : BEGINS_WAITING, wait);
    if (!row[WAIT_SUMMED])
        add(gatherer, time + row[WAIT_DURATION], row[WAIT_THREAD], STOPS_WAITING, wait);
}

static bool may_be_poll(const Gatherer *gatherer, const uint64_t *wait)
{
    return gatherer->reading.outlook != OUTLOOK_USUAL &&
           wait_may_be_sleep(wait[WAIT_STATE], gatherer->has_wakeups) &&
           g_hash_table_contains(gatherer->poll_loops, GSIZE_TO_POINTER(wait[WAIT_STACK]));
}

/* A sum whose moments are not known comes in parts, the last of them before its thread can be joined. */
static void add_blind_wait(Gatherer *gatherer, const uint64_t *row)
{
    enum { PARTS = 4 };
    Happening wait = {.length_ns = (int64_t)row[WAIT_DURATION],
                      .is_blind = true,
                      .is_turn = !may_be_poll(gatherer, row) &&
                                 (row[WAIT_SUMMED] || row[WAIT_DURATION] < LONGEST_TURN_NS),
                      .lapses_in_edge = true};
    if (!is_spread(row)) {
        add_waiting(gatherer, row, wait);
        return;
    }
    wait.length_ns /= PARTS;
    uint64_t last =
        recording_thread(gatherer->recording, row[WAIT_THREAD])->end_time - THREAD_EXIT_NS;
    for (uint64_t part = 1; row[WAIT_COUNT] && part <= PARTS; part++)
        add(gatherer, MIN(row[WAIT_TIME] + row[WAIT_STRETCH] / PARTS * part, last),
            row[WAIT_THREAD], GAINS, wait);
}

static void add_up_waits(Gatherer *gatherer)
{
    g_autoptr(Scan) waits = scan_open(gatherer->recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(waits, row);) {
        bool may_have_waker = wait_may_have_waker(row[WAIT_STATE]);
        if ((may_have_waker && gatherer->reading.doubts_blind_waits) || may_be_poll(gatherer, row))
            add_blind_wait(gatherer, row);
        WaitTotals *totals = totals_of(gatherer, row[WAIT_THREAD]);
        totals->sleep_ns += row[WAIT_STATE] == WAIT_SLEEP ? row[WAIT_DURATION] : 0;
        if (!may_have_waker)
            continue;
        bool earns = is_spread(row) && may_be_shortened(gatherer, row[WAIT_STATE]);
        *(earns ? &totals->spread_ns : &totals->other_ns) += row[WAIT_DURATION];
    }
}

static double unwoken_share(const WaitTotals *totals)
{
    uint64_t woken_ns = totals->edge_ns - MIN(totals->edge_ns, totals->other_ns);
    return woken_ns < totals->spread_ns ? 1 - (double)woken_ns / (double)totals->spread_ns : 0;
}

static double unpolled_share(const WaitTotals *totals)
{
    return totals->polled_ns < totals->sleep_ns
               ? 1 - (double)totals->polled_ns / (double)totals->sleep_ns
               : 0;
}

static void add_wait(Gatherer *gatherer, const uint64_t *row)
{
    if (!may_be_shortened(gatherer, row[WAIT_STATE]) ||
        (gatherer->reading.outlook == OUTLOOK_WORST && may_be_poll(gatherer, row)))
        return;
    Happening wait = {row[WAIT_STACK], (int64_t)row[WAIT_DURATION], (uint32_t)row[WAIT_PROCESS]};
    const WaitTotals *totals = totals_of(gatherer, row[WAIT_THREAD]);
    if (wait_may_have_waker(row[WAIT_STATE]) && is_spread(row))
        wait.length_ns = (int64_t)(unwoken_share(totals) * (double)wait.length_ns);
    else if (row[WAIT_STATE] == WAIT_SLEEP && is_spread(row))
        wait.length_ns = (int64_t)(unpolled_share(totals) * (double)wait.length_ns);
    else
        wait.lapses_in_edge = wait_may_have_waker(row[WAIT_STATE]);
    add_waiting(gatherer, row, wait);
}

Happenings happenings_sort(const Query *query, Recording *recording, uint32_t last_thread,
                           Reading reading)
{
    g_autoptr(GHashTable) totals = id_table_new();
    Happenings all = {sorter_new(), .has_doubts = g_hash_table_size(poll_loops_of(recording))};
    Gatherer *gatherer = &(Gatherer){recording, &all,
                                     totals,    recording_setting(recording, WAKEUPS_SETTING),
                                     reading,   poll_loops_of(recording)};
    uint64_t row[MAX_COLUMNS];
    wake_graph_visit(recording, add_edge, gatherer);
    g_autoptr(Scan) samples = query_scan(query, recording, &samples_table, ALL_COLUMNS);
    while (!reading.spares_computing && scan_next_row(samples, row))
        add_sample(gatherer, row);
    add_up_waits(gatherer);
    g_autoptr(Scan) waits = query_scan(query, recording, &waits_table, ALL_COLUMNS);
    while (scan_next_row(waits, row))
        add_wait(gatherer, row);
    g_autoptr(Scan) threads = scan_open(recording, &threads_table, ALL_COLUMNS);
    while (scan_next_row(threads, row))
        if (row[THREAD_ID] != last_thread)
            add(gatherer, row[THREAD_END], row[THREAD_ID], ENDS, (Happening){0});
    return all;
}
