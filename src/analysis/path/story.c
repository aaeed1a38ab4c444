/* Joins the path's stays into steps, and then sums its rows and the samples into those. */
#include "analysis/path/story.h"

#include "analysis/program_frames.h"
#include "base/search.h"
#include "query/path/critical_path.h"
#include "query/scan/owners.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"

/* A stay of this part of the run is a step. So is a run of briefer ones, once it is this long. */
enum { LEAST_STAY_DIVISOR = 100, MOST_MIXTURE_DIVISOR = 25 };

typedef struct StoryTeller {
    Recording *recording;
    GArray *steps;
    uint64_t least_ns;
    uint64_t mixture_ns;
    StoryStep open;        /* of brief stays, or else it has no `end` */
    GHashTable *by_thread; /* their times */
} StoryTeller;

static void add_to(GHashTable *sums, const void *key, uint64_t amount)
{
    g_hash_table_insert(
        sums, (void *)key,
        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(sums, key)) + amount));
}

static void *heaviest_in(GHashTable *sums)
{
    void *heaviest = NULL;
    uint64_t most = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sums);
    for (void *key, *sum; g_hash_table_iter_next(&iterator, &key, &sum);) {
        heaviest = GPOINTER_TO_SIZE(sum) > most ? key : heaviest;
        most = MAX(most, GPOINTER_TO_SIZE(sum));
    }
    return heaviest;
}

static uint64_t process_of(Recording *recording, uint64_t thread)
{
    return recording_thread(recording, thread)->process;
}

static const char *program_of(Recording *recording, uint64_t thread)
{
    return recording_process(recording, process_of(recording, thread))->name;
}

static StoryStep *last_step(const GArray *steps)
{
    return steps->len ? &g_array_index(steps, StoryStep, steps->len - 1) : NULL;
}

static void add_step(StoryTeller *teller, StoryStep step)
{
    StoryStep *last = last_step(teller->steps);
    bool is_same_crowd = last && last->other_count && step.other_count &&
                         g_str_equal(program_of(teller->recording, last->thread),
                                     program_of(teller->recording, step.thread));
    bool is_same_team =
        last && last->is_in_turns && step.is_in_turns &&
        process_of(teller->recording, last->thread) == process_of(teller->recording, step.thread);
    if (!last || (last->thread != step.thread && !is_same_crowd && !is_same_team)) {
        if (last && last->handover == WAKE_KIND_COUNT)
            last->handover = step.arrival;
        g_array_append_val(teller->steps, step);
        return;
    }
    last->handover = step.handover;
    last->end = step.end;
    last->critical_ns += step.critical_ns;
    last->other_count += is_same_crowd ? step.other_count + 1 : 0;
}

static void close_mixture(StoryTeller *teller)
{
    StoryStep step = teller->open;
    step.thread = GPOINTER_TO_UINT(heaviest_in(teller->by_thread));
    Recording *recording = teller->recording;
    uint64_t own_ns =
        GPOINTER_TO_SIZE(g_hash_table_lookup(teller->by_thread, GUINT_TO_POINTER(step.thread)));
    uint64_t team_ns = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, teller->by_thread);
    for (void *key, *ns; g_hash_table_iter_next(&iterator, &key, &ns);) {
        uint64_t thread = GPOINTER_TO_SIZE(key);
        if (process_of(recording, thread) == process_of(recording, step.thread))
            team_ns += GPOINTER_TO_SIZE(ns);
        else if (3 * own_ns <= step.critical_ns)
            step.other_count +=
                g_str_equal(program_of(recording, thread), program_of(recording, step.thread));
    }
    step.is_in_turns = 2 * own_ns < step.critical_ns && 2 * team_ns > step.critical_ns;
    if (step.critical_ns < teller->least_ns && teller->steps->len)
        step = (StoryStep){step.start, step.end, step.critical_ns, last_step(teller->steps)->thread,
                           .handover = step.arrival};
    if (step.end)
        add_step(teller, step);
    teller->open = (StoryStep){0};
    g_hash_table_remove_all(teller->by_thread);
}

static void take_stay(StoryTeller *teller, StoryStep stay)
{
    StoryStep *open = &teller->open;
    if (stay.critical_ns >= teller->least_ns) {
        /* What is brief at the very start goes with the first step. */
        if (open->end && !teller->steps->len && open->critical_ns < teller->least_ns) {
            stay.start = open->start;
            stay.critical_ns += open->critical_ns;
            *open = (StoryStep){0};
        }
        close_mixture(teller);
        add_step(teller, stay);
        return;
    }
    *open = (StoryStep){open->end ? open->start : stay.start, stay.end,
                        open->critical_ns + stay.critical_ns, .handover = WAKE_KIND_COUNT,
                        open->end ? open->arrival : stay.arrival};
    add_to(teller->by_thread, GUINT_TO_POINTER(stay.thread), stay.critical_ns);
    if (open->critical_ns >= teller->mixture_ns)
        close_mixture(teller);
}

static GArray *list_steps(Recording *recording, bool is_by_thread)
{
    uint64_t run_ns = recording_recorded_ns(recording);
    g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
    StoryTeller teller = {recording, g_array_new(false, false, sizeof(StoryStep)),
                          is_by_thread ? 0 : run_ns / LEAST_STAY_DIVISOR,
                          run_ns / MOST_MIXTURE_DIVISOR, .by_thread = by_thread};
    Sorter *sorter = sorter_new();
    g_autoptr(Scan) scan = scan_open(recording, &critical_steps_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        memcpy(sorter_add(sorter, is_by_thread ? row[PATH_THREAD] : 0, row[PATH_TIME],
                          STEP_WAKING * sizeof *row),
               row, STEP_WAKING * sizeof *row);
    for (const SortedItem *item; (item = sorter_next(sorter));) {
        const uint64_t *row = item->words;
        take_stay(&teller, (StoryStep){row[PATH_TIME], row[PATH_TIME] + row[PATH_DURATION],
                                       row[PATH_DURATION], (uint32_t)row[PATH_THREAD],
                                       .handover = WAKE_KIND_COUNT, (WakeKind)row[STEP_WOKEN_BY]});
    }
    close_mixture(&teller);
    path_sorter_close(sorter, recording);
    if (teller.steps->len)
        last_step(teller.steps)->handover = WAKE_KIND_COUNT;
    return teller.steps;
}

static size_t step_at(const GArray *steps, uint64_t time)
{
    size_t count = count_at_most(steps->data, steps->len, sizeof(StoryStep), time);
    return count - (count > 0);
}

static const char *function_of(const Query *query, Recording *recording, GHashTable *names,
                               uint64_t stack)
{
    const char *name = g_hash_table_lookup(names, GSIZE_TO_POINTER(stack));
    if (name)
        return name;
    FrameStyle style = query->style;
    style.hides_inlined = true;
    ProgramFrames frames;
    program_frames_find(&style, recording, stack, &frames);
    g_hash_table_insert(names, GSIZE_TO_POINTER(stack),
                        (void *)(name = program_frames_function(&frames)));
    return name;
}

static void add_doings(const Query *query, Recording *recording, GArray *steps, bool is_by_thread)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) functions =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < steps->len; i++) {
        StoryStep *step = &g_array_index(steps, StoryStep, i);
        g_ptr_array_add(functions, g_hash_table_new(g_str_hash, g_str_equal));
        g_hash_table_insert(positions, GUINT_TO_POINTER(step->thread), GUINT_TO_POINTER(i));
        step->critical_ns = filter_is_empty(query->filter) ? step->critical_ns : 0;
    }
    ExtentColumns extents = extent_columns_of(recording, &critical_path_table, &(uint64_t){0});
    g_autoptr(Scan) scan = query_scan(query, recording, &critical_path_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; steps->len && scan_next_row(scan, row);) {
        size_t index = is_by_thread ? GPOINTER_TO_SIZE(g_hash_table_lookup(
                                          positions, GSIZE_TO_POINTER(row[PATH_THREAD])))
                                    : step_at(steps, row[PATH_TIME]);
        StoryStep *step = &g_array_index(steps, StoryStep, index);
        uint64_t length_ns = extent_part(extent_of_row(&extents, row), filter_range(query->filter),
                                         row[PATH_DURATION]);
        step->state_ns[row[PATH_STATE]] += length_ns;
        step->critical_ns += filter_is_empty(query->filter) ? 0 : length_ns;
        bool is_own =
            row[PATH_THREAD] == step->thread || step->other_count ||
            (step->is_in_turns && row[PATH_PROCESS] == process_of(recording, step->thread));
        if (is_own && row[PATH_STATE] != WAIT_RUNNABLE && row[PATH_STACK])
            add_to(functions->pdata[index], function_of(query, recording, names, row[PATH_STACK]),
                   length_ns);
    }
    for (guint i = 0; i < steps->len; i++) {
        const char *function = heaviest_in(functions->pdata[i]);
        g_array_index(steps, StoryStep, i).function = function ? function : "";
    }
}

GArray *story_of(const Query *query, Recording *recording, bool is_by_thread)
{
    GArray *steps = list_steps(recording, is_by_thread);
    add_doings(query, recording, steps, is_by_thread);
    g_autoptr(Scan) scan =
        scan_open(recording, &samples_table, COLUMN_BIT(SAMPLE_TIME) | COLUMN_BIT(SAMPLE_WEIGHT));
    for (uint64_t row[MAX_COLUMNS]; steps->len && !is_by_thread && scan_next_row(scan, row);)
        g_array_index(steps, StoryStep, step_at(steps, row[SAMPLE_TIME])).cpu_ns +=
            row[SAMPLE_WEIGHT];
    return steps;
}

uint64_t story_busiest_process(Recording *recording)
{
    g_autoptr(GHashTable) sums = g_hash_table_new(NULL, NULL);
    g_autoptr(Scan) scan = scan_open(recording, &samples_table,
                                     COLUMN_BIT(SAMPLE_PROCESS) | COLUMN_BIT(SAMPLE_WEIGHT));
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        add_to(sums, GSIZE_TO_POINTER(row[SAMPLE_PROCESS]), row[SAMPLE_WEIGHT]);
    return GPOINTER_TO_SIZE(heaviest_in(sums));
}
