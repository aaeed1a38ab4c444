/* Matches functions across runs, and holds their growth against the noise and the gate. */
#include "views/runs/diff.h"

#include "query/recorded_metrics.h"
#include "query/scan/run_facts.h"
#include "util/failure.h"
#include "util/units.h"
#include "views/core/view.h"
#include "views/runs/diff_change.h"

#include <math.h>

/* Of the many functions in a sampled profile, some small ones always differ by chance. */
#define LEAST_SAMPLED_CHANGE 0.01

/* Without a gate, this much more wall time is worth a word. */
#define NOTABLE_WALL_GROWTH 0.2
#define LEAST_WALL_GROWTH_NS 2e7

typedef struct Comparison {
    GPtrArray *runs[SIDES]; /* of CallTree */
    Side sides[SIDES];
    Change whole;
    GHashTable *by_key;
    GPtrArray *changes;
} Comparison;

static bool all_have(const GPtrArray *recordings, const Metric *metric)
{
    for (guint i = 0; i < recordings->len; i++)
        if (!recording_has_metric(recordings->pdata[i], metric))
            return false;
    return true;
}

const Metric *diff_metric(const GPtrArray *old, const GPtrArray *new, const char *name,
                          GError **error)
{
    const GPtrArray *metrics = recording_metrics(old->pdata[0]);
    const Metric *shared = NULL;
    for (guint i = 0; i < metrics->len && !shared; i++)
        if (all_have(old, metrics->pdata[i]) && all_have(new, metrics->pdata[i]) &&
            !table_is_analysis(((const Metric *)metrics->pdata[i])->parts[0].table))
            shared = metrics->pdata[i];
    const Metric *named = name ? metric_find_in(old, name, NULL) : NULL;
    if (name && !named && !(named = metric_find_in(new, name, error)))
        return NULL;
    if (!shared && !(named && all_have(old, named) && all_have(new, named))) {
        const Recording *first = old->pdata[0];
        const Recording *second = new->pdata[0];
        fail(error, "%s and %s share no metric; %s", first->path, second->path,
             first->is_complete && second->is_complete ? "record both with the same options"
                                                       : "one is incomplete, so record it again");
        return NULL;
    }
    return named ? named : shared;
}

static GPtrArray *build_runs(const Query *query)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)call_tree_free);
    for (guint i = 0; i < query->recordings->len; i++) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, query->recordings->pdata[i]);
        Query run = *query;
        run.recordings = one;
        g_ptr_array_add(runs, call_tree_build_at(&run, GRAIN_NAME_AND_IMAGE, true));
    }
    return runs;
}

static GHashTable *images_of(const GPtrArray *runs)
{
    GHashTable *images = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < runs->len; i++) {
        const FunctionSet *functions = ((const CallTree *)runs->pdata[i])->functions;
        for (uint32_t id = 0; id < function_set_count(functions); id++)
            g_hash_table_add(images, (void *)function_set_get(functions, id)->image);
    }
    return images;
}

/* An image that the other side lacks may have been renamed, as ./app-old and libz.so.1.2 are, so its
 * functions are matched by name with those of the other side's own such images. */
static void add_run(Comparison *comparison, int side, const CallTree *run, GHashTable *other_images)
{
    run_sums_add(&comparison->whole.totals[side], (double)run->nodes[0].total);
    g_autofree FunctionSum *sums = call_tree_sum_functions(run);
    g_autofree Change **changes = g_new(Change *, function_set_count(run->functions));
    for (uint32_t id = 0; id < function_set_count(run->functions); id++) {
        const Function *function = function_set_get(run->functions, id);
        bool is_shared = g_hash_table_contains(other_images, function->image);
        g_autofree char *key =
            g_strconcat(is_shared ? function->image : "/", "/", function->name, NULL);
        Change *change = g_hash_table_lookup(comparison->by_key, key);
        if (!change) {
            change = g_memdup2(&(Change){function->name}, sizeof *change);
            g_hash_table_insert(comparison->by_key, g_steal_pointer(&key), change);
            g_ptr_array_add(comparison->changes, change);
        }
        /* Two images of one run may meet in a key, and are then one value. */
        double earlier = change->last_run == run ? change->last_total : 0;
        change->last_run = run;
        change->last_total = earlier + (double)sums[id].total;
        change->totals[side].sum += (double)sums[id].total;
        change->totals[side].squares += pow(change->last_total, 2) - pow(earlier, 2);
        change->selves[side] += (double)sums[id].self;
        change->image = function->image;
        changes[id] = change;
    }
    changes_add_inlining(changes, run, side, comparison->runs[side]->len);
}

static bool is_sampled(const Comparison *comparison)
{
    return comparison->sides[OLD].quantum > 0 || comparison->sides[NEW].quantum > 0;
}

static void judge(const Comparison *comparison, Change *change)
{
    const Side *sides = comparison->sides;
    change->old = change->totals[OLD].sum / (double)sides[OLD].run_count;
    change->new = change->totals[NEW].sum / (double)sides[NEW].run_count;
    change->noise = noise_bound(change->totals[OLD], sides[OLD], change->totals[NEW], sides[NEW]);
    if (is_sampled(comparison))
        change->noise = MAX(change->noise, LEAST_SAMPLED_CHANGE * comparison->whole.old);
    change->is_significant = fabs(change->new - change->old) > change->noise;
}

static void judge_all(Comparison *comparison)
{
    const GPtrArray *changes = comparison->changes;
    judge(comparison, &comparison->whole);
    for (guint i = 0; i < changes->len; i++)
        judge(comparison, changes->pdata[i]);
    for (guint i = 0; is_sampled(comparison) && i < changes->len; i++) {
        Change *change = changes->pdata[i];
        if (change->copies)
            change->is_significant =
                change_is_significant_inlined(change, LEAST_SAMPLED_CHANGE * comparison->whole.old);
    }
}

static void free_change(void *change)
{
    g_clear_pointer(&((Change *)change)->copies, g_hash_table_unref);
    g_free(change);
}

static int compare_changes(const void *left_pointer, const void *right_pointer)
{
    const Change *left = *(const Change *const *)left_pointer;
    const Change *right = *(const Change *const *)right_pointer;
    if (left->is_significant != right->is_significant)
        return right->is_significant - left->is_significant;
    double left_size = fabs(left->new - left->old);
    double right_size = fabs(right->new - right->old);
    return left_size == right_size  ? strcmp(left->name, right->name)
           : left_size < right_size ? 1
                                    : -1;
}

static Cell cell_rounded(double value)
{
    return (Cell){.integer = llround(value)};
}

static Result *tabulate(const Comparison *comparison, const char *unit)
{
    const ResultColumn columns[] = {
        {"function", CELL_TEXT},
        {"image", CELL_TEXT, .look = LOOK_MINOR},
        {"old", CELL_INTEGER, unit},
        {"new", CELL_INTEGER, unit},
        {"delta", CELL_INTEGER, unit, LOOK_SIGNED},
        {"ratio", CELL_REAL, ""},
        {"noise", CELL_INTEGER, unit},
        {"significant", CELL_BOOL, .look = LOOK_SPARSE},
        {"old_self", CELL_INTEGER, unit, LOOK_HIDDEN},
        {"new_self", CELL_INTEGER, unit, LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    const Side *sides = comparison->sides;
    for (guint i = 0; i < comparison->changes->len; i++) {
        const Change *change = comparison->changes->pdata[i];
        result_add_row(result,
                       (Cell[]){cell_text(change->name),
                                cell_text(change->image),
                                cell_rounded(change->old),
                                cell_rounded(change->new),
                                cell_rounded(round(change->new) - round(change->old)),
                                {.real = change->old ? change->new / change->old : INFINITY},
                                cell_rounded(change->noise),
                                cell_count(change->is_significant),
                                cell_rounded(change->selves[OLD] / (double)sides[OLD].run_count),
                                cell_rounded(change->selves[NEW] / (double)sides[NEW].run_count)});
    }
    return result;
}

static void describe(const Comparison *comparison, const Metric *metric, Result *result)
{
    const Change *whole = &comparison->whole;
    g_autofree char *percent =
        whole->old ? g_strdup_printf("%+.1f%%, ", 100 * (whole->new / whole->old - 1))
                   : g_strdup("");
    result->title = g_strdup_printf("%s: from %s to %s (%s%s the noise of %s)", metric->doc,
                                    format_amount(whole->old, metric->unit).text,
                                    format_amount(whole->new, metric->unit).text, percent,
                                    whole->is_significant ? "beyond" : "within",
                                    format_amount(whole->noise, metric->unit).text);
}

static bool fails_gate(const Comparison *comparison, const Change *change, double gate_share)
{
    return change->is_significant && change->new - change->old > gate_share * comparison->whole.old;
}

/* A function that only one build has may have been renamed, which costs nothing. */
static bool is_gated(const Comparison *comparison, const Change *change)
{
    const Change *whole = &comparison->whole;
    return change->old > 0 || (whole->is_significant && whole->new > whole->old);
}

/* Of the functions that fail, it names the one whose own code grew most. */
static char *check_gate(const Comparison *comparison, double gate_share, const char *unit)
{
    const Change *worst =
        fails_gate(comparison, &comparison->whole, gate_share) ? &comparison->whole : NULL;
    double worst_growth = 0;
    for (guint i = 0; i < comparison->changes->len; i++) {
        const Change *change = comparison->changes->pdata[i];
        double growth = change->selves[NEW] / (double)comparison->sides[NEW].run_count -
                        change->selves[OLD] / (double)comparison->sides[OLD].run_count;
        if (is_gated(comparison, change) && fails_gate(comparison, change, gate_share) &&
            (!worst || growth > worst_growth)) {
            worst = change;
            worst_growth = growth;
        }
    }
    return worst
               ? g_strdup_printf("the gate failed: %s grew by %s, which is beyond the noise and "
                                 "more than %g%% of the old total of %s",
                                 worst->name, format_amount(worst->new - worst->old, unit).text,
                                 100 * gate_share, format_amount(comparison->whole.old, unit).text)
               : NULL;
}

/* To have no leaks or waits is a result. To have no time at all is a filter that does not fit. */
static bool check_selects_any(const DiffRequest *request, const Comparison *comparison,
                              GError **error)
{
    const char *metric = request->old.metric->name;
    bool is_time = g_str_equal(metric, "cpu") || g_str_equal(metric, "wall");
    return !is_time || filter_is_empty(request->old.filter) || comparison->whole.old > 0 ||
           comparison->whole.new > 0 ||
           fail(error, "the filter selects nothing on either side, so the gate has nothing to "
                       "judge; check its names and times");
}

/* A gate that passes for want of evidence says so. */
static void warn_of_blunt_gate(const DiffRequest *request, const Comparison *comparison,
                               Result *result)
{
    double gate_share = request->gate_share;
    const char *unit = request->old.metric->unit;
    const Change *whole = &comparison->whole;
    double limit = gate_share * whole->old;
    if (!filter_is_empty(request->new.filter) && whole->old > 0 && whole->new == 0)
        g_ptr_array_add(result->warnings,
                        g_strdup("the gate passes since the filter selects nothing on the new "
                                 "side; check that what it names was not renamed"));
    if (whole->new - whole->old > limit)
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("the total grew by more than %g%%, but the gate passes "
                                        "since the noise is %s; take more runs a side",
                                        100 * gate_share, format_amount(whole->noise, unit).text));
}

/* A program can get slower by waiting more, which most metrics do not show. */
static void warn_of_wall_time(const DiffRequest *request, const Comparison *comparison,
                              Result *result)
{
    const GPtrArray *recordings[SIDES] = {request->old.recordings, request->new.recordings};
    RunSums sums[SIDES] = {{0}};
    for (int side = OLD; side < SIDES; side++) {
        for (guint i = 0; i < recordings[side]->len; i++) {
            Outcome outcome = recording_outcome(recordings[side]->pdata[i]);
            if (!outcome.is_known)
                return;
            run_sums_add(&sums[side], (double)outcome.wall_ns);
        }
    }
    double old = sums[OLD].sum / recordings[OLD]->len;
    double new = sums[NEW].sum / recordings[NEW]->len;
    double noise = noise_bound(sums[OLD], (Side){recordings[OLD]->len}, sums[NEW],
                               (Side){recordings[NEW]->len});
    double share = request->gate_share < 0 ? NOTABLE_WALL_GROWTH : request->gate_share;
    if (new - old > MAX(MAX(noise, share * old), LEAST_WALL_GROWTH_NS) &&
        !fails_gate(comparison, &comparison->whole, share))
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("wall time grew from %s to %s, but the metric '%s' did not "
                                        "grow with it; --metric wall shows where the time went",
                                        format_amount(old, "ns").text,
                                        format_amount(new, "ns").text, request->old.metric->name));
}

/* A run that failed has probably not done the work that the others did. */
static void warn_of_unlike_outcomes(const DiffRequest *request, Result *result)
{
    const GPtrArray *sides[SIDES] = {request->old.recordings, request->new.recordings};
    Recording *first = sides[OLD]->pdata[0];
    Outcome expected = recording_outcome(first);
    for (int side = OLD; side < SIDES && expected.is_known; side++) {
        for (guint i = 0; i < sides[side]->len; i++) {
            Recording *recording = sides[side]->pdata[i];
            Outcome outcome = recording_outcome(recording);
            if (!outcome.is_known || outcome.exit_status == expected.exit_status)
                continue;
            g_ptr_array_add(result->warnings,
                            g_strdup_printf("%s ended with status %d and %s with %d, so they may "
                                            "not have done the same work",
                                            first->path, expected.exit_status, recording->path,
                                            outcome.exit_status));
            return;
        }
    }
}

static void add_warnings(Result *result, const char *label, const Query *query)
{
    g_autoptr(GPtrArray) warnings = query_warnings(query);
    for (guint i = 0; i < warnings->len; i++)
        g_ptr_array_add(result->warnings, g_strconcat(label, warnings->pdata[i], NULL));
}

void diff_add_remarks(const DiffRequest *request, Result *result)
{
    guint old_count = request->old.recordings->len;
    guint new_count = request->new.recordings->len;
    if (old_count + new_count > SIDES)
        result_add_note(result,
                        "Means of %u old and %u new runs; the noise comes from their spread.",
                        old_count, new_count);
    else
        g_ptr_array_add(
            result->warnings,
            g_strdup("with one run a side, the noise bound is only the sampling error, "
                     "and runs vary by more; give several, as a.kymo,b.kymo or a folder"));
    view_cut(&(ViewRequest){.max_rows = request->max_rows}, result);
    add_warnings(result, "old: ", &request->old);
    add_warnings(result, "new: ", &request->new);
    warn_of_unlike_outcomes(request, result);
}

Result *diff_build(const DiffRequest *request, char **failure, GError **error)
{
    *failure = NULL;
    if (!query_check(&request->old, error) || !query_check(&request->new, error))
        return NULL;
    g_autoptr(GPtrArray) old_runs = build_runs(&request->old);
    g_autoptr(GPtrArray) new_runs = build_runs(&request->new);
    if (!query_succeeded(&request->old, error) || !query_succeeded(&request->new, error))
        return NULL;
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_change);
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    Comparison comparison = {{old_runs, new_runs},
                             {side_of(&request->old), side_of(&request->new)},
                             {"the total"},
                             by_key,
                             changes};
    for (int side = OLD; side < SIDES; side++) {
        g_autoptr(GHashTable) other_images = images_of(comparison.runs[!side]);
        for (guint i = 0; i < comparison.runs[side]->len; i++)
            add_run(&comparison, side, comparison.runs[side]->pdata[i], other_images);
    }
    judge_all(&comparison);
    if (request->gate_share >= 0 && !check_selects_any(request, &comparison, error))
        return NULL;
    g_ptr_array_sort(changes, compare_changes);

    const Metric *metric = request->old.metric;
    Result *result = tabulate(&comparison, metric->unit);
    describe(&comparison, metric, result);
    diff_add_remarks(request, result);
    if (!g_str_equal(metric->name, "wall") && filter_is_empty(request->old.filter))
        warn_of_wall_time(request, &comparison, result);
    if (request->gate_share >= 0 &&
        !(*failure = check_gate(&comparison, request->gate_share, metric->unit)))
        warn_of_blunt_gate(request, &comparison, result);
    return result;
}
