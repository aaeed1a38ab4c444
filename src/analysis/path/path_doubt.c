/* After the last blind wait the path is certain, and only its own samples count. Before that it is not, even where it
 * computes: a consumer that waits for its producer now and then decides nothing. So there all threads count, but for
 * those that no one can have been waiting for. The run is cut into slices, and a set of them is a word's bits. */
#include "analysis/path/path_doubt.h"

#include "analysis/path/bystanders.h"
#include "query/path/wake_graph.h"
#include "query/scan/owners.h"
#include "tables/cpu.h"
#include "util/id_table.h"

enum { SLICES = 64, NOTABLE_DIVISOR = 10, STRAY_BLIND_DIVISOR = 100 };

typedef uint64_t SliceSet;

typedef struct ThreadWork {
    float cpu_ns[SLICES];
    SliceSet on_path;
    SliceSet blind_on_path;
    uint64_t early_ns; /* of CPU time, before the certain part */
    bool is_spare;
} ThreadWork;

struct PathDoubt {
    Recording *recording;
    uint64_t start;
    uint64_t slice_ns;
    uint64_t blind_ns[SLICES];
    uint64_t computing_ns[SLICES]; /* on the path */
    uint64_t path_ns[SLICES];
    GHashTable *threads;
    GArray *blamed; /* of BlamedWait */
    size_t first_certain;
    SliceSet quiet; /* well inside both a blind wait and some thread's work */
    double early_scale;
    double late_scale;
};

PathDoubt *path_doubt_new(Recording *recording)
{
    RunEnd end = wake_graph_end(recording);
    PathDoubt *doubt = g_new(PathDoubt, 1);
    *doubt = (PathDoubt){recording, end.start, (end.time - MIN(end.time, end.start)) / SLICES + 1,
                         .threads = id_table_new(), g_array_new(false, false, sizeof(BlamedWait))};
    return doubt;
}

void path_doubt_free(PathDoubt *doubt)
{
    g_hash_table_unref(doubt->threads);
    g_array_unref(doubt->blamed);
    g_free(doubt);
}

static size_t slice_at(const PathDoubt *doubt, uint64_t time)
{
    return MIN((time - MIN(time, doubt->start)) / doubt->slice_ns, SLICES - 1);
}

static SliceSet slices_between(const PathDoubt *doubt, uint64_t start, uint64_t end)
{
    return UINT64_MAX << slice_at(doubt, start) & UINT64_MAX >> (SLICES - 1 - slice_at(doubt, end));
}

static ThreadWork *work_of(const PathDoubt *doubt, uint64_t thread)
{
    return id_table_get(doubt->threads, thread, sizeof(ThreadWork));
}

void path_doubt_take(PathDoubt *doubt, const uint64_t *row)
{
    /* A thread that sleeps may only be waiting for the others, too. */
    bool is_blind = wait_may_have_waker(row[PATH_STATE]) || row[PATH_STATE] == WAIT_SLEEP;
    uint64_t start = row[PATH_TIME];
    uint64_t end = start + row[PATH_DURATION];
    bool is_computing = row[PATH_STATE] == PATH_COMPUTING;
    if (is_computing)
        work_of(doubt, row[PATH_THREAD])->on_path |= slices_between(doubt, start, end);
    if (is_blind)
        work_of(doubt, row[PATH_THREAD])->blind_on_path |= slices_between(doubt, start, end);
    for (size_t slice = slice_at(doubt, start); slice <= slice_at(doubt, end); slice++) {
        uint64_t from = MAX(start, doubt->start + slice * doubt->slice_ns);
        uint64_t to = MIN(end, doubt->start + (slice + 1) * doubt->slice_ns);
        uint64_t ns = to - MIN(to, from);
        doubt->path_ns[slice] += ns;
        doubt->blind_ns[slice] += is_blind ? ns : 0;
        doubt->computing_ns[slice] += is_computing ? ns : 0;
    }
}

static uint64_t sum_slices(const uint64_t *ns, size_t first, size_t end)
{
    uint64_t sum_ns = 0;
    for (size_t slice = first; slice < end; slice++)
        sum_ns += ns[slice];
    return sum_ns;
}

/* Those that have two more of the set on each side. */
static SliceSet inner_slices(SliceSet set)
{
    return set & set << 1 & set << 2 & set >> 1 & set >> 2;
}

static bool is_on_path(const PathDoubt *doubt, const ThreadWork *work, uint64_t time)
{
    return work->on_path >> slice_at(doubt, time) & 1;
}

/* Returns the CPU time of the path's threads in the certain part. */
static uint64_t read_samples(PathDoubt *doubt)
{
    uint64_t late_ns = 0;
    g_autoptr(Scan) scan = scan_open(doubt->recording, &samples_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        ThreadWork *work = work_of(doubt, row[SAMPLE_THREAD]);
        uint64_t time = row[SAMPLE_TIME];
        work->cpu_ns[slice_at(doubt, time)] += (float)row[SAMPLE_WEIGHT];
        if (slice_at(doubt, time) < doubt->first_certain)
            work->early_ns += row[SAMPLE_WEIGHT];
        else if (is_on_path(doubt, work, time))
            late_ns += row[SAMPLE_WEIGHT];
    }
    return late_ns;
}

/* Its join did not wait, and its end neither ended the blind wait nor began the work that outlasted it. */
static void mark_spare(void *context, const WakeEdge *edge)
{
    PathDoubt *doubt = context;
    if (edge->kind == WAKE_JOIN && !edge_is_followed(edge) &&
        doubt->quiet >> slice_at(doubt, edge->woken) & 1) {
        ThreadWork *work = work_of(doubt, edge->waker);
        work->is_spare = !work->on_path;
    }
}

static SliceSet busy_slices(const PathDoubt *doubt, const ThreadWork *work)
{
    SliceSet busy = 0;
    for (size_t slice = 0; slice < SLICES; slice++)
        busy |= (SliceSet)(work->cpu_ns[slice] > (float)doubt->slice_ns / 4) << slice;
    return busy;
}

static SliceSet find_quiet(const PathDoubt *doubt)
{
    SliceSet blind = 0;
    for (size_t slice = 0; slice < SLICES; slice++)
        blind |= (SliceSet)(doubt->blind_ns[slice] > doubt->slice_ns / 4 * 3) << slice;
    SliceSet busy = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, doubt->threads);
    for (void *work; g_hash_table_iter_next(&iterator, NULL, &work);)
        busy |= inner_slices(busy_slices(doubt, work));
    return busy & inner_slices(blind);
}

/* Sums the path's blind waits that have their true time, each in the slice where it ends. */
static void sum_timed_waits(const PathDoubt *doubt, uint64_t ns[SLICES])
{
    g_autoptr(Scan) scan = scan_open(doubt->recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        size_t slice = slice_at(doubt, row[WAIT_TIME] + row[WAIT_DURATION]);
        if (!row[WAIT_SUMMED] && wait_may_have_waker(row[WAIT_STATE]) &&
            work_of(doubt, row[WAIT_THREAD])->blind_on_path >> slice & 1)
            ns[slice] += row[WAIT_DURATION];
    }
}

static size_t find_first_certain(const PathDoubt *doubt, uint64_t stray_ns)
{
    uint64_t timed_ns[SLICES] = {0};
    sum_timed_waits(doubt, timed_ns);
    for (size_t slice = SLICES; slice-- > 0;) {
        /* A sum of brief waits has no true time, and may lie over computing. */
        uint64_t free_ns = doubt->slice_ns - MIN(doubt->slice_ns, doubt->computing_ns[slice]);
        uint64_t blind_ns = MIN(doubt->blind_ns[slice], MAX(free_ns, timed_ns[slice]));
        if (blind_ns > stray_ns)
            return slice + 1;
        stray_ns -= blind_ns;
    }
    return 0;
}

uint64_t path_doubt_narrow(PathDoubt *doubt)
{
    uint64_t wall_ns = sum_slices(doubt->path_ns, 0, SLICES);
    size_t first = find_first_certain(doubt, wall_ns / STRAY_BLIND_DIVISOR);
    doubt->first_certain = first;
    uint64_t late_cpu_ns = read_samples(doubt);
    doubt->quiet = find_quiet(doubt);
    wake_graph_visit(doubt->recording, mark_spare, doubt);

    uint64_t early_cpu_ns = 0;
    uint64_t spare_ns = 0;
    /* The last blind wait may reach into the first slice that counts as certain. */
    g_autoptr(GHashTable) bystanders = bystanders_find(
        doubt->recording, doubt->start + (first + 1) * doubt->slice_ns, wall_ns, doubt->blamed);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, doubt->threads);
    for (void *thread, *value; g_hash_table_iter_next(&iterator, &thread, &value);) {
        ThreadWork *work = value;
        bool was_on_path = work->on_path && (size_t)__builtin_ctzll(work->on_path) < first;
        work->is_spare |= !was_on_path && g_hash_table_contains(bystanders, thread);
        *(work->is_spare ? &spare_ns : &early_cpu_ns) += work->early_ns;
    }
    uint64_t certain_ns =
        MIN(sum_slices(doubt->path_ns, first, SLICES), (SLICES - first) * doubt->slice_ns);
    uint64_t early_ns = MIN(early_cpu_ns, wall_ns - certain_ns);
    uint64_t late_ns = MIN(late_cpu_ns, sum_slices(doubt->computing_ns, first, SLICES));
    doubt->early_scale = (double)early_ns / (double)MAX(early_cpu_ns, 1);
    doubt->late_scale = (double)late_ns / (double)MAX(late_cpu_ns, 1);
    return MAX(spare_ns, certain_ns) > wall_ns / NOTABLE_DIVISOR ? early_ns + late_ns : 0;
}

double path_doubt_scale(const PathDoubt *doubt, const uint64_t *sample)
{
    const ThreadWork *work = work_of(doubt, sample[SAMPLE_THREAD]);
    if (slice_at(doubt, sample[SAMPLE_TIME]) < doubt->first_certain)
        return work->is_spare ? 0 : doubt->early_scale;
    return is_on_path(doubt, work, sample[SAMPLE_TIME]) ? doubt->late_scale : 0;
}

static bool blames(const BlamedWait *wait, uint64_t thread)
{
    size_t i = 0;
    while (i < wait->waker_count && wait->wakers[i] != thread)
        i++;
    return i < wait->waker_count;
}

void path_doubt_visit_sleeps(const PathDoubt *doubt, SleepVisitor *visit, void *context)
{
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(BlamedWait));
    for (guint i = 0; i < doubt->blamed->len; i++) {
        BlamedWait wait = g_array_index(doubt->blamed, BlamedWait, i);
        SliceSet slices = inner_slices(slices_between(doubt, wait.start, wait.end));
        /* The end of the run ends all threads at once. */
        if (slices && !(slices & ~work_of(doubt, wait.thread)->blind_on_path) &&
            recording_thread(doubt->recording, wait.thread)->end_time > wait.end + THREAD_EXIT_NS)
            g_array_append_val(waits, wait);
    }
    /* Several may sleep at once, and the wait is no longer for that. */
    g_autofree uint64_t *used_ns = g_new0(uint64_t, waits->len);
    g_autoptr(Scan) scan = scan_open(doubt->recording, &waits_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; waits->len && scan_next_row(scan, row);) {
        for (guint i = 0; row[WAIT_STATE] == WAIT_SLEEP && i < waits->len; i++) {
            const BlamedWait *wait = &g_array_index(waits, BlamedWait, i);
            uint64_t start = MAX(wait->start, row[WAIT_TIME]);
            uint64_t end = MIN(wait->end, row[WAIT_TIME] + row[WAIT_DURATION]);
            uint64_t ns = MIN(end - MIN(end, start), wait->end - wait->start - used_ns[i]);
            if (!ns || !blames(wait, row[WAIT_THREAD]))
                continue;
            used_ns[i] += ns;
            visit(context, row, ns);
        }
    }
}
