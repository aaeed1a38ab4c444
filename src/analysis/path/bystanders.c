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

enum { MOST_MOMENTS = 1 << 16, STRAY_BRIEF_DIVISOR = 100 };

typedef struct ThreadMoment {
    uint64_t time;
    uint64_t thread;
} ThreadMoment;

typedef struct Handovers {
    uint64_t until;
    GArray *stops;
    GArray *wakes;
    GHashTable *bystanders;
} Handovers;

/* Returns false if too many waits have no known moment, or there are too many in all. */
static bool read_waits(Handovers *handovers, Recording *recording, uint64_t wall_ns)
{
    uint64_t brief_ns = 0;
    g_autoptr(GHashTable) waiting = g_hash_table_new(NULL, NULL);
    g_autoptr(Scan) scan = scan_open(recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint64_t thread = row[WAIT_THREAD];
        uint64_t end = row[WAIT_TIME] + row[WAIT_DURATION];
        if (!wait_may_have_waker(row[WAIT_STATE]) || row[WAIT_TIME] > handovers->until)
            continue;
        brief_ns += row[WAIT_SUMMED] && row[WAIT_COUNT] ? row[WAIT_DURATION] : 0;
        if (brief_ns > wall_ns / STRAY_BRIEF_DIVISOR || handovers->stops->len > MOST_MOMENTS)
            return false;
        if (row[WAIT_SUMMED])
            continue;
        /* A long wait is in pieces, and only the last has a count. */
        if (g_hash_table_add(waiting, GSIZE_TO_POINTER(thread)))
            g_array_append_vals(handovers->stops, &(ThreadMoment){row[WAIT_TIME], thread}, 1);
        if (row[WAIT_COUNT] && g_hash_table_remove(waiting, GSIZE_TO_POINTER(thread)) &&
            end <= handovers->until)
            g_array_append_vals(handovers->wakes, &(ThreadMoment){end, thread}, 1);
    }
    return true;
}

static void take_edge(void *context, const WakeEdge *edge)
{
    Handovers *handovers = context;
    if (edge_is_binding(edge) && edge->woken <= handovers->until)
        g_hash_table_remove(handovers->bystanders, GUINT_TO_POINTER(edge->waker));
}

/* Returns whether any thread stopped then. */
static bool blame_first_stops(const Handovers *handovers, ThreadMoment wake)
{
    const GArray *stops = handovers->stops;
    uint64_t latest = wake.time + LATEST_STOP_NS;
    bool is_explained = false;
    for (size_t i = count_at_most(stops->data, stops->len, sizeof(ThreadMoment),
                                  wake.time - MIN(wake.time, EARLIEST_STOP_NS));
         i < stops->len && g_array_index(stops, ThreadMoment, i).time <= latest; i++) {
        ThreadMoment stop = g_array_index(stops, ThreadMoment, i);
        if (stop.thread == wake.thread)
            continue;
        g_hash_table_remove(handovers->bystanders, GSIZE_TO_POINTER(stop.thread));
        latest = stop.time >= wake.time ? MIN(latest, stop.time + TIE_NS) : latest;
        is_explained = true;
    }
    return is_explained;
}

GHashTable *bystanders_find(Recording *recording, uint64_t until, uint64_t wall_ns)
{
    g_autoptr(GArray) stops = g_array_new(false, false, sizeof(ThreadMoment));
    g_autoptr(GArray) wakes = g_array_new(false, false, sizeof(ThreadMoment));
    Handovers handovers = {until, stops, wakes, g_hash_table_new(NULL, NULL)};
    if (!read_waits(&handovers, recording, wall_ns) || !wakes->len)
        return handovers.bystanders;
    g_autoptr(Scan) threads = scan_open(recording, &threads_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(threads, row);) {
        g_array_append_vals(stops, &(ThreadMoment){row[THREAD_END], row[THREAD_ID]}, 1);
        g_hash_table_add(handovers.bystanders, GSIZE_TO_POINTER(row[THREAD_ID]));
    }
    g_array_sort(stops, compare_leading_key);
    wake_graph_visit(recording, take_edge, &handovers);

    g_autoptr(GArray) riddles = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < wakes->len; i++)
        if (!blame_first_stops(&handovers, g_array_index(wakes, ThreadMoment, i)))
            g_array_append_val(riddles, g_array_index(wakes, ThreadMoment, i).time);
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
