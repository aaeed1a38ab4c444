/* Where the runtime was not there to tell, an edge is still certain if only one task can have caused it. */
#include "query/path/wake_graph.h"

#include "base/search.h"
#include "query/path/child_polls.h"
#include "query/path/close_joins.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"
#include "tables/run.h"
#include "tables/tasks.h"

/* Ends that are this close are taken for one, since without perf they are noticed only at a look. */
#define SAME_END_NS (50 * NS_PER_MS)

typedef struct ProcessLife {
    uint64_t start;
    uint64_t end;
    uint64_t pid;
    uint64_t parent;
    uint64_t first_start; /* of a thread */
    uint64_t second_start;
    uint32_t first_thread;
    uint32_t last_thread; /* the one that ended it */
    uint64_t last_rank;
    bool goes_on; /* by exec */
    bool reaps_openly;
} ProcessLife;

typedef struct ChildEnd {
    uint64_t time;
    uint32_t thread;
} ChildEnd;

typedef struct GraphReader {
    Recording *recording;
    GHashTable *processes;
    GHashTable *started; /* the threads that have a stored start */
    EdgeVisitor *visit;
    void *context;
} GraphReader;

static ProcessLife *life_of(const GraphReader *reader, uint64_t id)
{
    return g_hash_table_lookup(reader->processes, GSIZE_TO_POINTER(id));
}

static void add_thread(ProcessLife *process, const uint64_t *row)
{
    bool is_first = row[THREAD_START] < process->first_start;
    process->second_start =
        is_first ? process->first_start : MIN(process->second_start, row[THREAD_START]);
    process->first_thread = is_first ? (uint32_t)row[THREAD_ID] : process->first_thread;
    process->first_start = MIN(process->first_start, row[THREAD_START]);
    uint64_t rank = row[THREAD_END] + (row[THREAD_TID] == process->pid ? SAME_END_NS : 0);
    process->last_thread =
        rank >= process->last_rank ? (uint32_t)row[THREAD_ID] : process->last_thread;
    process->last_rank = MAX(process->last_rank, rank);
}

static GraphReader open_graph(Recording *recording)
{
    GraphReader reader = {recording, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          g_hash_table_new(NULL, NULL)};
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) processes = scan_open(recording, &processes_table, ALL_COLUMNS);
    while (scan_next_row(processes, row)) {
        ProcessLife life = {row[PROCESS_START],  row[PROCESS_END], row[PROCESS_PID],
                            row[PROCESS_PARENT], UINT64_MAX,       UINT64_MAX};
        g_hash_table_insert(reader.processes, GSIZE_TO_POINTER(row[PROCESS_ID]),
                            g_memdup2(&life, sizeof life));
    }
    g_autoptr(GList) lives = g_hash_table_get_values(reader.processes);
    for (const GList *link = lives; link; link = link->next) {
        const ProcessLife *life = link->data;
        ProcessLife *parent = life_of(&reader, life->parent);
        if (parent && parent != life && parent->pid == life->pid)
            parent->goes_on = true;
    }
    g_autoptr(Scan) threads = scan_open(recording, &threads_table, ALL_COLUMNS);
    while (scan_next_row(threads, row))
        if (life_of(&reader, row[THREAD_PROCESS]))
            add_thread(life_of(&reader, row[THREAD_PROCESS]), row);
    return reader;
}

static void close_graph(GraphReader *reader)
{
    g_hash_table_unref(reader->processes);
    g_hash_table_unref(reader->started);
}

static void read_stored(GraphReader *reader)
{
    g_autoptr(CloseJoins) joins = close_joins_new(reader->recording);
    g_autoptr(Scan) scan = scan_open(reader->recording, &wakeups_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        uint64_t kind = row[WAKEUP_KIND];
        uint64_t end = row[WAKEUP_TIME] + MIN(row[WAKEUP_DURATION], ~row[WAKEUP_TIME]);
        ProcessLife *process = kind <= WAKE_CHILD ? life_of(reader, row[WAKEUP_PROCESS]) : NULL;
        if (process && kind == WAKE_EXIT)
            process->last_thread = (uint32_t)row[WAKEUP_THREAD];
        if (process && kind == WAKE_CHILD)
            process->reaps_openly = true;
        if (kind == WAKE_START)
            g_hash_table_add(reader->started, GSIZE_TO_POINTER(row[WAKEUP_THREAD]));
        if (!reader->visit || !row[WAKEUP_WAKER_THREAD] || kind >= WAKE_KIND_COUNT)
            continue;
        WakeEdge edge = {row[WAKEUP_TIME],
                         end,
                         end - MIN(end, MAX(row[WAKEUP_LATENCY], kind != WAKE_START)),
                         (uint32_t)row[WAKEUP_THREAD],
                         (uint32_t)row[WAKEUP_WAKER_THREAD],
                         (WakeKind)kind,
                         row[WAKEUP_TIMEOUTS]};
        if (kind == WAKE_CHILD && edge.timeouts_ns)
            child_polls_judge(reader->recording, &edge);
        else
            edge.doubt = close_joins_judge(joins, &edge);
        reader->visit(reader->context, &edge);
    }
}

static void deduce_starts(const GraphReader *reader)
{
    g_autoptr(Scan) scan = scan_open(reader->recording, &threads_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        const ProcessLife *own = life_of(reader, row[THREAD_PROCESS]);
        if (!own || g_hash_table_contains(reader->started, GSIZE_TO_POINTER(row[THREAD_ID])))
            continue;
        const ProcessLife *maker =
            own->first_thread == row[THREAD_ID] ? life_of(reader, own->parent) : own;
        uint64_t time = row[THREAD_START];
        if (maker && maker->first_start <= time &&
            (time <= maker->second_start || (maker != own && maker->pid == own->pid)))
            reader->visit(reader->context, &(WakeEdge){time, time, time, (uint32_t)row[THREAD_ID],
                                                       maker->first_thread, WAKE_START});
    }
}

/* Returns sorted arrays of ChildEnd, by the pid of the parent. */
static GHashTable *list_children(const GraphReader *reader)
{
    enum { MOST_EXECS = 64 };
    GHashTable *children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GList) lives = g_hash_table_get_values(reader->processes);
    for (const GList *link = lives; link; link = link->next) {
        const ProcessLife *child = link->data;
        const ProcessLife *parent = child;
        for (size_t i = 0; parent && parent->pid == child->pid; i++)
            parent = i < MOST_EXECS ? life_of(reader, parent->parent) : NULL;
        if (!parent || child->goes_on)
            continue;
        GArray *ends = g_hash_table_lookup(children, GSIZE_TO_POINTER(parent->pid));
        if (!ends)
            g_hash_table_insert(children, GSIZE_TO_POINTER(parent->pid),
                                ends = g_array_new(false, false, sizeof(ChildEnd)));
        g_array_append_vals(ends, &(ChildEnd){child->end, child->last_thread}, 1);
    }
    g_autoptr(GList) arrays = g_hash_table_get_values(children);
    for (const GList *link = arrays; link; link = link->next)
        g_array_sort(link->data, compare_leading_key);
    return children;
}

static const ChildEnd *nearest_end(const GArray *ends, uint64_t start, uint64_t end)
{
    size_t after = ends ? count_at_most(ends->data, ends->len, sizeof(ChildEnd), end) : 0;
    const ChildEnd *best = NULL;
    uint64_t least_ns = SAME_END_NS;
    for (size_t i = after - (after > 0); ends && i <= after && i < ends->len; i++) {
        const ChildEnd *child = &g_array_index(ends, ChildEnd, i);
        uint64_t gap_ns = MAX(child->time, end) - MIN(child->time, end);
        best = child->time > start && gap_ns < least_ns ? child : best;
        least_ns = best == child ? gap_ns : least_ns;
    }
    return best;
}

/* A long wait is in pieces, and only the last has a count. */
static void deduce_reapings(const GraphReader *reader)
{
    g_autoptr(GHashTable) children = list_children(reader);
    g_autoptr(GHashTable) open_since = g_hash_table_new(NULL, NULL);
    g_autoptr(Scan) scan = scan_open(reader->recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; g_hash_table_size(children) && scan_next_row(scan, row);) {
        const ProcessLife *parent = row[WAIT_STATE] == WAIT_CHILD && !row[WAIT_SUMMED]
                                        ? life_of(reader, row[WAIT_PROCESS])
                                        : NULL;
        if (!parent || parent->reaps_openly)
            continue;
        void *thread = GSIZE_TO_POINTER(row[WAIT_THREAD]);
        uint64_t start = GPOINTER_TO_SIZE(g_hash_table_lookup(open_since, thread));
        start = start ? start : row[WAIT_TIME];
        g_hash_table_insert(open_since, thread, GSIZE_TO_POINTER(row[WAIT_COUNT] ? 0 : start));
        uint64_t end = row[WAIT_TIME] + row[WAIT_DURATION];
        const ChildEnd *child =
            row[WAIT_COUNT]
                ? nearest_end(g_hash_table_lookup(children, GSIZE_TO_POINTER(parent->pid)), start,
                              end)
                : NULL;
        if (child)
            reader->visit(reader->context,
                          &(WakeEdge){start, MIN(MAX(end, child->time + 1), MAX(parent->end, end)),
                                      MIN(child->time, MAX(parent->end, end) - 1),
                                      (uint32_t)row[WAIT_THREAD], child->thread, WAKE_CHILD});
    }
}

void wake_graph_visit(Recording *recording, EdgeVisitor *visit, void *context)
{
    GraphReader reader = open_graph(recording);
    reader.visit = visit;
    reader.context = context;
    read_stored(&reader);
    deduce_starts(&reader);
    deduce_reapings(&reader);
    close_graph(&reader);
}

static uint32_t busiest_at_end(Recording *recording, uint64_t end)
{
    g_autoptr(GHashTable) sums = g_hash_table_new(NULL, NULL);
    uint32_t busiest = 0;
    uint64_t most_ns = 0;
    g_autoptr(Scan) scan =
        scan_open(recording, &samples_table, COLUMN_BIT(SAMPLE_THREAD) | COLUMN_BIT(SAMPLE_WEIGHT));
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        void *thread = GSIZE_TO_POINTER(row[SAMPLE_THREAD]);
        uint64_t sum_ns = GPOINTER_TO_SIZE(g_hash_table_lookup(sums, thread)) + row[SAMPLE_WEIGHT];
        g_hash_table_insert(sums, thread, GSIZE_TO_POINTER(sum_ns));
        if (sum_ns > most_ns &&
            recording_thread(recording, row[SAMPLE_THREAD])->end_time + SAME_END_NS >= end) {
            most_ns = sum_ns;
            busiest = (uint32_t)row[SAMPLE_THREAD];
        }
    }
    return busiest;
}

/* The command's own process ends the run, unless the recorder has waited on for another. */
static const ProcessLife *last_process(const GraphReader *reader)
{
    g_autoptr(GList) lives = g_hash_table_get_values(reader->processes);
    const ProcessLife *first = NULL;
    for (const GList *link = lives; link; link = link->next) {
        const ProcessLife *life = link->data;
        if (!first || life->start < first->start || (life->start == first->start && !life->parent))
            first = life;
    }
    const ProcessLife *last = NULL;
    uint64_t last_rank = 0;
    for (const GList *link = lives; link; link = link->next) {
        const ProcessLife *life = link->data;
        uint64_t rank = life->end + (life->pid == first->pid ? 4 * SAME_END_NS : 0);
        last = !life->goes_on && rank >= last_rank ? life : last;
        last_rank = last == life ? rank : last_rank;
    }
    return last;
}

/* The command starts a little after the recording. */
static RunEnd span_of_run(Recording *recording)
{
    Extent extent = recording_extent(recording);
    uint64_t start = recording_start(recording) + extent.start;
    RunEnd end = {start, start + MIN(extent.length, ~start)};
    uint64_t row[MAX_COLUMNS];
    g_autoptr(Scan) scan = scan_open(recording, &outcome_table, ALL_COLUMNS);
    end.is_true = scan_next_row(scan, row);
    if (end.is_true && row[OUTCOME_TIME] > end.time)
        end = (RunEnd){row[OUTCOME_TIME] - (end.time - start), row[OUTCOME_TIME], .is_true = true};
    return end;
}

GArray *wake_graph_stretches(Recording *recording)
{
    Extent extent = recording_extent(recording);
    RunEnd run = span_of_run(recording);
    GArray *parts = recording_stretches(recording, false);
    for (guint i = 0; i < parts->len; i++) {
        Extent *part = &g_array_index(parts, Extent, i);
        uint64_t end = part->start + part->length == extent.start + extent.length
                           ? run.time
                           : recording_start(recording) + part->start + part->length;
        part->start = MAX(recording_start(recording) + part->start, run.start);
        part->length = end - MIN(end, part->start);
    }
    return parts;
}

RunEnd wake_graph_end(Recording *recording)
{
    RunEnd end = span_of_run(recording);
    end.thread = end.is_true ? 0 : busiest_at_end(recording, end.time);
    if (end.thread)
        return end;
    GraphReader reader = open_graph(recording);
    read_stored(&reader);
    const ProcessLife *last = last_process(&reader);
    end.thread = last ? last->last_thread : 0;
    close_graph(&reader);
    return end;
}
