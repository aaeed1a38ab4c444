/* Walks back from the end: along a thread to its last wait that another ended, and on along that other. The edges come
 * latest first, so one pass serves any number of walks. */
#include "query/path/critical_path.h"

#include "base/clock.h"
#include "base/search.h"
#include "query/path/poll_loops.h"
#include "query/scan/derived.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"
#include "query/scan/zone_choice.h"
#include "tables/events.h"
#include "tables/run.h"
#include "util/units.h"

#define ZONE_KEY "critical zone"
#define LOADING_NS (20 * NS_PER_MS)

enum { BATCH_ITEMS = 4096 };

typedef struct PathWalk {
    uint64_t time; /* that it has come back to */
    uint64_t goal;
} PathWalk;

typedef struct StepMaker {
    Recording *recording;
    Sorter *sorter;    /* of edges; one with no waker begins a walk, which goes to its `start` */
    GHashTable *walks; /* an array of those that are in each thread */
    GArray *stretches;
} StepMaker;

void critical_path_choose_zone(Recording *recording, const char *zone)
{
    g_datalist_set_data_full(&recording->caches, ZONE_KEY, g_strdup(zone), g_free);
}

bool critical_path_may_branch(const Recording *recording)
{
    const StoredTable *edges = recording_table(recording, wakeups_table.name);
    return edges && edges->row_count > 1;
}

void path_sorter_close(Sorter *sorter, Recording *recording)
{
    g_autoptr(GError) error = NULL;
    if (!sorter_succeeded(sorter, &error))
        recording_warn(recording, "the critical path is incomplete: %s", error->message);
    sorter_free(sorter);
}

/* A thread that starts another at once has the lower id. */
static void add_edge(void *maker, const WakeEdge *edge)
{
    if (!edge->waker || edge_is_followed(edge))
        *(WakeEdge *)sorter_add(((StepMaker *)maker)->sorter, ~edge->end,
                                edge->waker ? ~(uint64_t)edge->thread : 0, sizeof *edge) = *edge;
}

static void *open_steps(const DerivedTable *derived, Recording *recording)
{
    (void)derived;
    StepMaker *maker = g_new(StepMaker, 1);
    *maker = (StepMaker){recording, sorter_new(),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                         wake_graph_stretches(recording)};
    wake_graph_visit(recording, add_edge, maker);
    ZoneChoice choice = {recording, g_datalist_get_data(&recording->caches, ZONE_KEY)};
    if (!choice.wanted) {
        RunEnd end = wake_graph_end(recording);
        add_edge(maker, &(WakeEdge){end.start, end.time, .thread = end.thread});
        return maker;
    }
    g_autoptr(Scan) scan = scan_open(recording, &zones_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        if (zone_is_chosen(&choice, row[ZONE_NAME]))
            add_edge(maker, &(WakeEdge){row[EVENT_TIME_COLUMN],
                                        row[EVENT_TIME_COLUMN] + row[ZONE_DURATION],
                                        .thread = (uint32_t)row[EVENT_THREAD_COLUMN]});
    id_map_clear(&choice.answers);
    return maker;
}

/* It has a row for each part in which recording was on. `step.woken` is when the thread went on. */
static void add_step(const StepMaker *maker, WakeEdge step, RowBuffer *rows)
{
    const GArray *parts = maker->stretches;
    size_t first = count_at_most(parts->data, parts->len, sizeof(Extent), step.start);
    for (size_t i = first - (first > 0); i < parts->len; i++) {
        Extent part = g_array_index(parts, Extent, i);
        uint64_t start = MAX(step.start, part.start);
        uint64_t end = MIN(step.end, part.start + part.length);
        if (start >= step.end)
            return;
        if (end > start)
            row_buffer_append(
                rows, (uint64_t[]){start, end - start,
                                   recording_thread(maker->recording, step.thread)->process,
                                   step.thread, step.kind, CLAMP(step.woken, start, end) - start});
    }
}

/* Before a thread whose creator is not known, the path is no one's. */
static void end_walk(const StepMaker *maker, uint32_t thread, PathWalk walk, RowBuffer *rows)
{
    uint64_t birth = MIN(recording_thread(maker->recording, thread)->start_time, walk.time);
    uint64_t start = birth > walk.goal + LOADING_NS ? birth : walk.goal;
    add_step(maker, (WakeEdge){start, walk.time, .thread = thread}, rows);
    add_step(maker, (WakeEdge){walk.goal, start}, rows);
}

static GArray *walks_in(StepMaker *maker, uint32_t thread)
{
    GArray *walks = g_hash_table_lookup(maker->walks, GUINT_TO_POINTER(thread));
    if (!walks)
        g_hash_table_insert(maker->walks, GUINT_TO_POINTER(thread),
                            walks = g_array_new(false, false, sizeof(PathWalk)));
    return walks;
}

static void take_edge(StepMaker *maker, const WakeEdge *edge, RowBuffer *rows)
{
    GArray *walks = g_hash_table_lookup(maker->walks, GUINT_TO_POINTER(edge->thread));
    for (guint i = walks ? walks->len : 0; i-- > 0;) {
        PathWalk walk = g_array_index(walks, PathWalk, i);
        bool is_over = walk.goal >= edge->end;
        if (!is_over && (!edge->waker || edge->waker == edge->thread || walk.time < edge->end))
            continue;
        g_array_remove_index_fast(walks, i);
        if (is_over) {
            end_walk(maker, edge->thread, walk, rows);
            continue;
        }
        add_step(maker,
                 (WakeEdge){MAX(edge->woken, walk.goal), walk.time,
                            edge_is_binding(edge) ? edge->end : edge->woken, edge->thread,
                            .kind = edge->kind},
                 rows);
        if (edge->woken > walk.goal)
            g_array_append_vals(walks_in(maker, edge->waker), &(PathWalk){edge->woken, walk.goal},
                                1);
    }
    if (!edge->waker)
        g_array_append_vals(walks_in(maker, edge->thread), &(PathWalk){edge->end, edge->start}, 1);
}

static bool produce_steps(void *state, RowBuffer *rows)
{
    StepMaker *maker = state;
    const SortedItem *item = NULL;
    for (size_t i = 0; i < BATCH_ITEMS && (item = sorter_next(maker->sorter)); i++)
        take_edge(maker, (const WakeEdge *)item->words, rows);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, maker->walks);
    for (void *thread, *walks; !item && g_hash_table_iter_next(&iterator, &thread, &walks);)
        for (guint i = 0; i < ((GArray *)walks)->len; i++)
            end_walk(maker, GPOINTER_TO_UINT(thread), g_array_index((GArray *)walks, PathWalk, i),
                     rows);
    return item;
}

static void close_steps(void *state)
{
    StepMaker *maker = state;
    path_sorter_close(maker->sorter, maker->recording);
    g_hash_table_unref(maker->walks);
    g_array_unref(maker->stretches);
    g_free(maker);
}

static void add_lost_edges(Recording *recording, GPtrArray *caveats)
{
    uint64_t count = 0;
    uint64_t sum_ns = 0;
    g_autoptr(Scan) scan = scan_open(recording, &wakeups_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        bool is_lost = !row[WAKEUP_WAKER_THREAD] && row[WAKEUP_DURATION] >= NS_PER_MS;
        count += is_lost;
        sum_ns += is_lost ? row[WAKEUP_DURATION] : 0;
    }
    if (count)
        g_ptr_array_add(
            caveats,
            g_strdup_printf(
                "the waker is not in the recording for %s of the waits of 1 ms or more, which took "
                "%s in all; where the path meets one, it stays with the waiter",
                format_amount((double)count, "").text, format_amount((double)sum_ns, "ns").text));
}

void critical_path_add_caveats(Recording *recording, GPtrArray *caveats)
{
    g_autoptr(GArray) pauses = recording_stretches(recording, true);
    const char *const texts[] = {
        !recording_outcome(recording).is_known && !g_datalist_get_data(&recording->caches, ZONE_KEY)
            ? "the recording lacks the end of the run, so the path is that of the busiest thread "
              "that was left"
            : NULL,
        recording_setting(recording, RUN_ID_SETTING)
            ? "the path does not cross from one file of a run to the next"
            : NULL,
        pauses->len ? "the path leaves out the pauses, and lacks the wake-ups in them" : NULL,
        !recording_table(recording, waits_table.name)
            ? "the recording has no waits, so what is not computing is unknown"
            : NULL,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i])
            g_ptr_array_add(caveats, g_strdup(texts[i]));
    add_lost_edges(recording, caveats);
    if (!g_datalist_get_data(&recording->caches, ZONE_KEY) &&
        g_hash_table_size(poll_loops_of(recording)))
        g_ptr_array_add(caveats,
                        g_strdup("a loop of sleeps on the path ended while another thread was at "
                                 "work. If it was polling for that, which no recording shows, the "
                                 "work decides the time, and not the sleeps"));
}

const DerivedTable derived_critical_steps = {
    &critical_steps_table, &thread_events_table, open_steps,
    produce_steps,         close_steps,          critical_path_add_caveats};
