/* The advice view: the sites whose counts suggest a change, ranked by the time sampled near them. */
#include "query/recorded_metrics.h"
#include "views/counts/feedback.h"

#include <inttypes.h>

#define LEAST_RARER_SHARE 0.2 /* of a branch that looks unpredictable */
#define LEAST_USUAL_SHARE 0.9 /* of a target, divisor or stride that is as good as the only one */

/* A sample lands a little after the instruction that was slow. */
enum { LEAST_TOTAL = 20, MOST_SHORT_TRIPS = 8, LINES_AFTER = 2 };

/* The time on each line of one file, and the lines on which functions begin. */
typedef struct FileTimes {
    GHashTable *weights;
    GHashTable *starts;
} FileTimes;

typedef struct Advice {
    const char *finding; /* NULL if there is none */
    char *text;
} Advice;

static Advice advise_branch(const CountedSite *site)
{
    double share = (double)site_outcome_count(site, OUTCOME_TAKEN) / (double)site->total;
    /* The test of a short loop goes both ways too, and is judged as a loop. */
    if (MIN(share, 1 - share) < LEAST_RARER_SHARE || g_str_equal(site->detail, DETAIL_LOOP))
        return (Advice){0};
    return (Advice){"unpredictable_branch",
                    g_strdup_printf("taken %.0f%% of the time; if with no pattern, sort the data "
                                    "or drop the branch",
                                    100 * share)};
}

static Advice advise_loop(const CountedSite *site)
{
    uint64_t iterations = site_outcome_count(site, OUTCOME_ITERATIONS);
    double trips = (double)iterations / (double)site->total;
    if (!iterations || trips > MOST_SHORT_TRIPS)
        return (Advice){0};
    return (Advice){"short_loop",
                    g_strdup_printf("%.1f trips on average, at most %" PRIu64 "; unroll it, or "
                                    "handle the short case first",
                                    trips, site_outcome_count(site, OUTCOME_MOST_TRIPS))};
}

static Advice advise_values(const CountedSite *site)
{
    const CountedOutcome *usual = site_outcome_at(site, 0);
    double percent = 100 * (double)usual->count / (double)site->total;
    if (percent < 100 * LEAST_USUAL_SHARE || g_str_equal(usual->label, OUTCOME_OTHER))
        return (Advice){0};
    if (site->kind == SITE_ICALL)
        return (Advice){
            "single_target",
            g_strdup_printf("%.0f%% of calls go to %s; call it directly", percent, usual->label)};
    if (site->kind == SITE_VALUE && g_str_equal(site->detail, DETAIL_DIVISOR))
        return (Advice){"constant_divisor",
                        g_strdup_printf("%.0f%% of divisors are %s; divide by the constant",
                                        percent, usual->label)};
    if (site->kind == SITE_STRIDE && !g_str_equal(usual->label, "0"))
        return (Advice){"regular_stride",
                        g_strdup_printf("%.0f%% of steps are %s bytes; pack the data, or prefetch",
                                        percent, usual->label)};
    return (Advice){0};
}

static Advice advise(const CountedSite *site)
{
    if (site->total < LEAST_TOTAL || !site->outcomes->len)
        return (Advice){0};
    if (site->kind == SITE_BRANCH)
        return advise_branch(site);
    return site->kind == SITE_LOOP ? advise_loop(site) : advise_values(site);
}

static void free_file_times(void *pointer)
{
    FileTimes *times = pointer;
    g_hash_table_unref(times->weights);
    g_hash_table_unref(times->starts);
    g_free(times);
}

static FileTimes *times_of(GHashTable *files, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    FileTimes *times = g_hash_table_lookup(files, plain);
    if (!times) {
        times = g_new(FileTimes, 1);
        *times = (FileTimes){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(files, g_steal_pointer(&plain), times);
    }
    return times;
}

static uint64_t weight_at(const FileTimes *times, uint32_t line)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(times->weights, GUINT_TO_POINTER(line)));
}

/* Returns their sum. The filter is for the counts, and does not apply. */
static uint64_t add_samples(const Query *query, Recording *recording, GHashTable *files)
{
    Query unfiltered = {query->recordings, query->metric};
    g_autofree uint64_t *weights = query_stack_weights(&unfiltered, recording);
    const StackDictionary *dictionary = recording_stacks(recording);
    uint64_t whole = 0;
    for (guint stack = 0; stack < dictionary->stacks->len; stack++) {
        if (!weights[stack])
            continue;
        FrameName leaf = frame_innermost(&unfiltered.style, recording,
                                         dictionary_stack(dictionary, stack)->frame);
        FileTimes *times = times_of(files, leaf.file);
        g_hash_table_insert(times->weights, GUINT_TO_POINTER(leaf.line),
                            GSIZE_TO_POINTER(weight_at(times, leaf.line) + weights[stack]));
        whole += weights[stack];
    }
    return whole;
}

static uint64_t weight_near(const FileTimes *times, uint32_t line)
{
    uint64_t weight = line ? weight_at(times, line) : 0;
    for (uint32_t next = line + 1; line && next <= line + LINES_AFTER &&
                                   !g_hash_table_contains(times->starts, GUINT_TO_POINTER(next));
         next++)
        weight += weight_at(times, next);
    return weight;
}

static Result *build(const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    enum { TIME, TOTAL };
    const ResultColumn columns[] = {
        [TIME] = {"time", CELL_INTEGER, query->metric->unit, LOOK_SHARE},
        [TOTAL] = {"total", CELL_INTEGER, ""},
        {"function", CELL_TEXT},
        {"file", CELL_TEXT, .look = LOOK_TAIL | LOOK_MINOR},
        {"line", CELL_INTEGER},
        {"column", CELL_INTEGER, .look = LOOK_HIDDEN},
        {"kind", CELL_TEXT, .look = LOOK_HIDDEN},
        {"finding", CELL_TEXT, .look = LOOK_HIDDEN},
        {"advice", CELL_TEXT},
        {"outcomes", CELL_TEXT, .look = LOOK_HIDDEN | LOOK_COUNTS},
    };
    g_autoptr(SiteCounts) counts = load_wanted_sites(request, error);
    if (!counts)
        return NULL;
    Result *result = result_new(WITH_COUNT(columns));
    result->title = view_title_of(query, "What the counts suggest");
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file_times);
    for (guint i = 0; i < query->recordings->len; i++)
        if (recording_has_metric(query->recordings->pdata[i], query->metric))
            result->whole += add_samples(query, query->recordings->pdata[i], files);
    bool has_all_kinds = false;
    for (guint i = 0; i < counts->sites->len; i++) {
        const CountedSite *site = counts->sites->pdata[i];
        has_all_kinds |= site->kind == SITE_LOOP || site->kind == SITE_STRIDE;
        if (site->kind == SITE_INVOKE)
            g_hash_table_add(times_of(files, site->file)->starts, GUINT_TO_POINTER(site->line));
    }
    for (guint i = 0; i < counts->sites->len; i++) {
        const CountedSite *site = counts->sites->pdata[i];
        Advice advice = advise(site);
        g_autofree char *text = advice.text;
        g_autofree char *outcomes = text ? site_outcomes_text(site) : NULL;
        if (text)
            result_add_row(
                result, (Cell[]){cell_count(weight_near(times_of(files, site->file), site->line)),
                                 cell_count(site->total), cell_text(site->function->name),
                                 cell_text(site->file), cell_count(site->line),
                                 cell_count(site->column), cell_text(site_kind_name(site->kind)),
                                 cell_text(advice.finding), cell_text(text), cell_text(outcomes)});
    }
    result_sort(result, (size_t[]){TIME, TOTAL}, 2);
    if (!result->whole)
        g_ptr_array_add(result->warnings,
                        g_strdup("there are no samples, so sites are ranked by their counts; add a "
                                 "recording that 'kymo record' made"));
    if (!has_all_kinds)
        result_add_note(result, "Loops and strides are counted only by --count=all with clang.");
    return result;
}

const View advice_view = {
    .name = "advice",
    .doc = "the sites whose counts suggest a change, the most costly first",
    .build = build,
    .table = &counts_table,
    .remedy = COUNTS_REMEDY,
    .options = TAKES_FUNCTION,
};
