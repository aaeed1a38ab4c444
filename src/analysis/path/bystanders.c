/* A thread that hands over its work mostly stops there: it ends, or waits. So a wait that ends just as another thread
 * stops is put down to that one. If all that ended in a thread's life are put down to others, it woke no one. */
#include "analysis/path/bystanders.h"

#include "base/clock.h"
#include "base/search.h"
#include "query/path/wake_graph.h"
#include "query/scan/owners.h"
#include "tables/tasks.h"

/* Without perf, a wait is known only from its first look to its last. */
#define EARLIEST_STOP_NS (4 * NS_PER_MS)
#define LATEST_STOP_NS (20 * NS_PER_MS)
#define TIE_NS (2 * NS_PER_MS)

enum { MOST_MOMENTS = 1 << 14, STRAY_BRIEF_DIVISOR = 100 };

typedef struct ThreadMoment {
    uint64_t time;
    uint64_t thread;
} ThreadMoment;

typedef struct Handovers {
    uint64_t until;
    GArray *stops;
    GArray *wakes;
    GHashTable *wake_times; /* the last so far, by thread */
    GHashTable *bystanders;
} Handovers;

/* One that has only just been woken, as to shut down, has had nothing to hand over. */
static void add_stop(const Handovers *handovers, uint64_t time, uint64_t thread)
{
    void *wake_time = g_hash_table_lookup(handovers->wake_times, GSIZE_TO_POINTER(thread));
    if (time > GPOINTER_TO_SIZE(wake_time) + LATEST_STOP_NS)
        g_array_append_vals(handovers->stops, &(ThreadMoment){time, thread}, 1);
}

/* Returns false if too many waits have no known moment, or there are too many in all. */
static bool read_waits(Handovers *handovers, Recording *recording, uint64_t wall_ns)
{
    uint64_t brief_ns = 0;
    g_autoptr(GHashTable) open_since = g_hash_table_new(NULL, NULL);
    g_autoptr(Scan) scan = scan_open(recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint64_t thread = row[WAIT_THREAD];
        void *key = GSIZE_TO_POINTER(thread);
        /* A long wait is in pieces. Only the last has a count, and it may be brief enough to be summed. */
        uint64_t start = GPOINTER_TO_SIZE(g_hash_table_lookup(open_since, key));
        if (!wait_may_have_waker(row[WAIT_STATE]) || (!start && row[WAIT_TIME] > handovers->until))
            continue;
        if (handovers->stops->len + handovers->wakes->len > MOST_MOMENTS)
            return false;
        if (!start && row[WAIT_SUMMED]) {
            brief_ns += row[WAIT_COUNT] ? row[WAIT_DURATION] : 0;
            continue;
        }
        if (!start) {
            start = row[WAIT_TIME];
            add_stop(handovers, start, thread);
        }
        g_hash_table_insert(open_since, key, GSIZE_TO_POINTER(row[WAIT_COUNT] ? 0 : start));
        uint64_t end = row[WAIT_TIME] + row[WAIT_DURATION];
        g_hash_table_insert(handovers->wake_times, key, GSIZE_TO_POINTER(end));
        bool is_shutdown = end > handovers->until &&
                           recording_thread(recording, thread)->end_time < end + LATEST_STOP_NS;
        if (row[WAIT_COUNT] && !is_shutdown)
            g_array_append_vals(handovers->wakes, &(BlamedWait){start, end, thread}, 1);
    }
    return brief_ns <= wall_ns / STRAY_BRIEF_DIVISOR;
}

static void take_edge(void *context, const WakeEdge *edge)
{
    Handovers *handovers = context;
    if (edge_is_followed(edge) && edge->woken <= handovers->until)
        g_hash_table_remove(handovers->bystanders, GUINT_TO_POINTER(edge->waker));
}

static void blame_first_stops(const Handovers *handovers, BlamedWait *wait)
{
    const GArray *stops = handovers->stops;
    uint64_t latest = wait->end + LATEST_STOP_NS;
    for (size_t i = count_at_most(stops->data, stops->len, sizeof(ThreadMoment),
                                  wait->end - MIN(wait->end, EARLIEST_STOP_NS));
         i < stops->len && g_array_index(stops, ThreadMoment, i).time <= latest; i++) {
        ThreadMoment stop = g_array_index(stops, ThreadMoment, i);
        if (stop.thread == wait->thread)
            continue;
        g_hash_table_remove(handovers->bystanders, GSIZE_TO_POINTER(stop.thread));
        latest = stop.time >= wait->end ? MIN(latest, stop.time + TIE_NS) : latest;
        if (wait->waker_count < MOST_BLAMED)
            wait->wakers[wait->waker_count++] = (uint32_t)stop.thread;
    }
}

GHashTable *bystanders_find(Recording *recording, uint64_t until, uint64_t wall_ns, GArray *blamed)
{
    g_autoptr(GArray) stops = g_array_new(false, false, sizeof(ThreadMoment));
    g_autoptr(GArray) wakes = g_array_new(false, false, sizeof(BlamedWait));
    g_autoptr(GHashTable) wake_times = g_hash_table_new(NULL, NULL);
    Handovers handovers = {until, stops, wakes, wake_times, g_hash_table_new(NULL, NULL)};
    bool knows_all = read_waits(&handovers, recording, wall_ns) && wakes->len;
    g_autoptr(Scan) threads = scan_open(recording, &threads_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(threads, row);) {
        add_stop(&handovers, row[THREAD_END], row[THREAD_ID]);
        if (knows_all)
            g_hash_table_add(handovers.bystanders, GSIZE_TO_POINTER(row[THREAD_ID]));
    }
    g_array_sort(stops, compare_leading_key);
    if (knows_all)
        wake_graph_visit(recording, take_edge, &handovers);

    g_autoptr(GArray) riddles = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < wakes->len; i++) {
        BlamedWait wait = g_array_index(wakes, BlamedWait, i);
        blame_first_stops(&handovers, &wait);
        if (wait.waker_count)
            g_array_append_val(blamed, wait);
        else
            g_array_append_val(riddles, wait.end);
    }
    g_array_sort(riddles, compare_leading_key);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, handovers.bystanders);
    for (void *id; g_hash_table_iter_next(&iterator, &id, NULL);) {
        const Owner *thread = recording_thread(recording, GPOINTER_TO_SIZE(id));
        if (count_at_most(riddles->data, riddles->len, sizeof(uint64_t), thread->start_time) <
            count_at_most(riddles->data, riddles->len, sizeof(uint64_t),
                          thread->end_time + LATEST_STOP_NS))
            g_hash_table_iter_remove(&iterator);
    }
    return handovers.bystanders;
}
