/* Each test takes a scan, so the cheapest comes first. */
#include "query/path/poll_loops.h"

#include "query/path/wake_graph.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"
#include "tables/tasks.h"
#include "util/id_table.h"

#define SAMPLE_GAP_NS (15 * NS_PER_MS)
#define LEAST_WORK_NS (20 * NS_PER_MS)

enum { LEAST_SLEEPS = 2, NOTABLE_DIVISOR = 10 };

static gboolean is_brief(void *stack, void *value, void *least_ns)
{
    (void)stack;
    const PollLoop *loop = value;
    return loop->count < LEAST_SLEEPS || loop->ns < *(const uint64_t *)least_ns;
}

/* Returns how long each thread has waited on futexes for a known waker. */
static GHashTable *sum_woken_waits(Recording *recording)
{
    GHashTable *sums = id_table_new();
    g_autoptr(Scan) scan = scan_open(recording, &wakeups_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        if (row[WAKEUP_WAKER_THREAD] && row[WAKEUP_KIND] >= WAKE_JOIN &&
            row[WAKEUP_KIND] <= WAKE_FUTEX)
            *(uint64_t *)id_table_get(sums, row[WAKEUP_THREAD], sizeof(uint64_t)) +=
                row[WAKEUP_DURATION] + row[WAKEUP_TIMEOUTS];
    return sums;
}

static void read_sleeps(Recording *recording, GHashTable *loops, uint64_t least_ns)
{
    bool has_wakeups = recording_setting(recording, WAKEUPS_SETTING);
    g_autoptr(GHashTable) woken = has_wakeups ? sum_woken_waits(recording) : NULL;
    g_autoptr(Scan) scan = scan_open(recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        if (!wait_may_be_sleep(row[WAIT_STATE], has_wakeups))
            continue;
        PollLoop *loop = id_table_get(loops, row[WAIT_STACK], sizeof *loop);
        /* Which of its waits those were does not matter for the sum. */
        uint64_t *woken_ns = row[WAIT_STATE] == WAIT_FUTEX
                                 ? id_table_get(woken, row[WAIT_THREAD], sizeof *woken_ns)
                                 : &(uint64_t){0};
        uint64_t known_ns = MIN(*woken_ns, row[WAIT_DURATION]);
        *woken_ns -= known_ns;
        loop->ns += row[WAIT_DURATION] - known_ns;
        loop->count += row[WAIT_COUNT];
        uint64_t end = row[WAIT_TIME] + MAX(row[WAIT_DURATION], row[WAIT_STRETCH]);
        /* What the looks have missed of the other sleeps has no count. */
        if (end < loop->end || (row[WAIT_SUMMED] && !row[WAIT_COUNT]))
            continue;
        loop->last_start = loop->is_open ? loop->last_start : row[WAIT_TIME];
        loop->is_open = !row[WAIT_COUNT];
        loop->end = end;
        loop->last_ns = row[WAIT_SUMMED] ? 0 : end - loop->last_start;
        loop->thread = row[WAIT_THREAD];
    }
    g_hash_table_foreach_remove(loops, is_brief, &least_ns);
}

/* The thread is active at `time`, and has had `work_ns` of work by then. */
static void note_work(const GList *loops, uint64_t thread, uint64_t time, uint64_t work_ns)
{
    for (; loops && work_ns >= LEAST_WORK_NS; loops = loops->next) {
        PollLoop *loop = loops->data;
        if (thread != loop->thread && time <= loop->end && time + SAMPLE_GAP_NS >= loop->last_start)
            loop->work_end = MAX(loop->work_end, time);
    }
}

/* A loop that ends in a kill has run to its deadline, and one that ends with a child that it polled for has its edge. */
static void note_known_end(const GList *loops, const uint64_t *edge)
{
    uint64_t kind = edge[WAKEUP_KIND];
    uint64_t thread = edge[kind == WAKE_KILL ? WAKEUP_WAKER_THREAD : WAKEUP_THREAD];
    for (; loops && (kind == WAKE_KILL || (kind == WAKE_CHILD && edge[WAKEUP_TIMEOUTS]));
         loops = loops->next) {
        PollLoop *loop = loops->data;
        if (thread == loop->thread && edge[WAKEUP_TIME] > loop->last_start &&
            edge[WAKEUP_TIME] < loop->end + SAMPLE_GAP_NS)
            loop->work_end = 0;
    }
}

static gboolean ends_alone(void *stack, void *loop, void *unused)
{
    (void)stack, (void)unused;
    return !((const PollLoop *)loop)->work_end;
}

static void read_work(Recording *recording, GHashTable *loops, uint64_t least_ns)
{
    uint64_t row[MAX_COLUMNS];
    g_autoptr(GList) list = g_hash_table_get_values(loops);
    g_autoptr(GHashTable) sums = id_table_new();
    g_autoptr(Scan) samples = scan_open(recording, &samples_table, ALL_COLUMNS);
    while (scan_next_row(samples, row)) {
        uint64_t *sum_ns = id_table_get(sums, row[SAMPLE_THREAD], sizeof *sum_ns);
        note_work(list, row[SAMPLE_THREAD], row[SAMPLE_TIME], *sum_ns += row[SAMPLE_WEIGHT]);
    }
    /* Its work may also have been a long wait. */
    g_autoptr(Scan) threads = scan_open(recording, &threads_table, ALL_COLUMNS);
    while (scan_next_row(threads, row))
        if (row[THREAD_END] > row[THREAD_START] + 2 * least_ns)
            note_work(list, row[THREAD_ID], row[THREAD_END], row[THREAD_END] - row[THREAD_START]);
    g_autoptr(Scan) edges = scan_open(recording, &wakeups_table, ALL_COLUMNS);
    while (scan_next_row(edges, row))
        note_known_end(list, row);
    g_hash_table_foreach_remove(loops, ends_alone, NULL);
}

static gboolean is_off_path(void *stack, void *loop, void *least_ns)
{
    (void)stack;
    return ((const PollLoop *)loop)->path_ns < *(const uint64_t *)least_ns;
}

static void read_path(Recording *recording, GHashTable *loops, uint64_t least_ns)
{
    g_autoptr(Scan) scan = scan_open(recording, &critical_path_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        PollLoop *loop = g_hash_table_lookup(loops, GSIZE_TO_POINTER(row[PATH_STACK]));
        if (loop && wait_may_be_sleep(row[PATH_STATE], true))
            loop->path_ns += row[PATH_DURATION];
    }
    g_hash_table_foreach_remove(loops, is_off_path, &least_ns);
}

static GHashTable *find_loops(Recording *recording)
{
    GHashTable *loops = id_table_new();
    uint64_t least_ns = recording_recorded_ns(recording) / NOTABLE_DIVISOR;
    if (recording_count_rows(recording, &threads_table) > 1)
        read_sleeps(recording, loops, least_ns);
    if (g_hash_table_size(loops))
        read_work(recording, loops, least_ns);
    if (g_hash_table_size(loops))
        read_path(recording, loops, least_ns);
    return loops;
}

GHashTable *poll_loops_of(Recording *recording)
{
    return recording_cached_table(recording, "poll loops", find_loops);
}
