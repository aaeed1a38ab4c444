/* Each run gives one value of each figure, and the runs' spread says what is noise. */
#include "views/runs/diff_zones.h"

#include "analysis/events/zone_lengths.h"
#include "tables/events.h"
#include "util/failure.h"
#include "util/units.h"
#include "views/core/view.h"
#include "views/runs/diff_change.h"

#include <math.h>

#define COUNT_FIGURE (-1.0)
#define RANK_SIGMAS 3.0

enum { MAX_FIGURES = 5 };

typedef struct ZoneFigure {
    const char *name;
    double percent;
} ZoneFigure;

typedef struct FigureSums {
    RunSums sums[SIDES];
    size_t run_counts[SIDES];
    double doubt[SIDES]; /* the sum of the squares of each run's own error */
} FigureSums;

typedef struct ZoneComparison {
    ZoneFigure figures[MAX_FIGURES];
    size_t figure_count;
    size_t gated;
    size_t run_counts[SIDES];
    GTree *zones; /* of MAX_FIGURES FigureSums, by name */
    const DiffRequest *request;
    Result *result;
    char *failure;
    bool has_gated;
} ZoneComparison;

static bool choose_figures(ZoneComparison *comparison, const char *wanted, GError **error)
{
    static const ZoneFigure usual[] = {
        {"count", COUNT_FIGURE}, {"p50", 50}, {"p90", 90}, {"p99", 99}};
    memcpy(comparison->figures, usual, sizeof usual);
    comparison->figure_count = G_N_ELEMENTS(usual);
    for (comparison->gated = 0; comparison->gated < G_N_ELEMENTS(usual); comparison->gated++)
        if (g_ascii_strcasecmp(usual[comparison->gated].name, wanted) == 0)
            return true;
    char *end = NULL;
    double percent = g_ascii_tolower(*wanted) == 'p' && g_ascii_isdigit(wanted[1])
                         ? g_ascii_strtod(wanted + 1, &end)
                         : 0;
    comparison->figures[comparison->figure_count++] = (ZoneFigure){wanted, percent};
    return (end && !*end && percent <= 100) ||
           fail_as(error, FAILURE_MISUSE,
                   "--figure takes count, or a percentile such as p99.9, not '%s'", wanted);
}

/* How many of the spans lie under a true percentile is binomial, which bounds where among them it is. */
static double rank_error(Ranking *lengths, double percent)
{
    double rank = percent / 100 * (double)lengths->count;
    double reach = RANK_SIGMAS * sqrt(rank * (1 - percent / 100));
    return (double)(ranking_at(lengths, (uint64_t)ceil(rank + reach)) -
                    ranking_at(lengths, (uint64_t)MAX(rank - reach, 1))) /
           2;
}

static void add_run(ZoneComparison *comparison, int side, GHashTable *lengths)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lengths);
    for (void *name, *ranking; g_hash_table_iter_next(&iterator, &name, &ranking);) {
        FigureSums *all = g_tree_lookup(comparison->zones, name);
        if (!all)
            g_tree_insert(comparison->zones, name, all = g_new0(FigureSums, MAX_FIGURES));
        for (size_t i = 0; i < comparison->figure_count; i++) {
            double percent = comparison->figures[i].percent;
            run_sums_add(&all[i].sums[side],
                         (double)(percent < 0 ? ((Ranking *)ranking)->count
                                              : ranking_percentile(ranking, percent)));
            all[i].doubt[side] += percent < 0 ? 0 : pow(rank_error(ranking, percent), 2);
            all[i].run_counts[side]++;
        }
    }
}

/* A run that lacks a zone has a count of 0, and no percentile. */
static void add_figure(ZoneComparison *comparison, const char *zone, size_t index,
                       const FigureSums *figure)
{
    bool is_count = comparison->figures[index].percent < 0;
    const size_t *runs = is_count ? comparison->run_counts : figure->run_counts;
    if (!runs[OLD] || !runs[NEW])
        return;
    double old = figure->sums[OLD].sum / (double)runs[OLD];
    double new = figure->sums[NEW].sum / (double)runs[NEW];
    double noise =
        MAX(noise_bound(figure->sums[OLD], (Side){runs[OLD]}, figure->sums[NEW], (Side){runs[NEW]}),
            sqrt(figure->doubt[OLD] / pow((double)runs[OLD], 2) +
                 figure->doubt[NEW] / pow((double)runs[NEW], 2)));
    const char *name = comparison->figures[index].name;
    const char *unit = is_count ? "" : "ns";
    g_autofree char *change =
        g_strdup_printf("%s to %s", format_amount(old, unit).text, format_amount(new, unit).text);
    result_add_row(comparison->result, (Cell[]){cell_text(zone),
                                                cell_text(name),
                                                cell_text(change),
                                                {.integer = llround(old)},
                                                {.integer = llround(new)},
                                                {.integer = llround(new) - llround(old)},
                                                {.real = old ? new / old : INFINITY},
                                                {.integer = llround(noise)},
                                                cell_count(fabs(new - old) > noise)});
    double share = comparison->request->gate_share;
    comparison->has_gated |= index == comparison->gated && old > 0 && new > 0;
    if (share < 0 || index != comparison->gated || new - old <= share * old || !old)
        return;
    if (new - old <= noise)
        g_ptr_array_add(comparison->result->warnings,
                        g_strdup_printf("%s of %s grew by more than %g%%, but the gate passes "
                                        "since the noise is %s; take more runs a side",
                                        name, zone, 100 * share, format_amount(noise, unit).text));
    else if (!comparison->failure)
        comparison->failure = g_strdup_printf(
            "the gate failed: %s of %s grew from %s, which is beyond the noise and more than %g%%",
            name, zone, change, 100 * share);
}

static gboolean add_zone(void *name, void *figures, void *pointer)
{
    ZoneComparison *comparison = pointer;
    for (size_t i = 0; i < comparison->figure_count; i++)
        add_figure(comparison, name, i, (FigureSums *)figures + i);
    return false;
}

static bool add_side(ZoneComparison *comparison, int side, const Query *query, const char *zone,
                     GError **error)
{
    if (!query_check_table(query, &zones_table, "record it with --trace FUNCTION", error))
        return false;
    comparison->run_counts[side] = query->recordings->len;
    for (guint i = 0; i < query->recordings->len; i++) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, query->recordings->pdata[i]);
        g_autoptr(GHashTable) lengths =
            zone_lengths_new(&(Query){one, .filter = query->filter}, zone);
        add_run(comparison, side, lengths);
    }
    return query_succeeded(query, error);
}

static int compare_names(const void *left, const void *right, void *unused)
{
    (void)unused;
    return strcmp(left, right);
}

Result *diff_zones_build(const DiffRequest *request, const char *zone, const char *figure,
                         char **failure, GError **error)
{
    static const ResultColumn columns[] = {
        {"zone", CELL_TEXT},
        {"figure", CELL_TEXT},
        {"change", CELL_TEXT},
        {"old", CELL_INTEGER, NULL, LOOK_HIDDEN},
        {"new", CELL_INTEGER, NULL, LOOK_HIDDEN},
        {"delta", CELL_INTEGER, NULL, LOOK_HIDDEN},
        {"ratio", CELL_REAL, ""},
        {"noise", CELL_INTEGER, NULL, LOOK_HIDDEN},
        {"significant", CELL_BOOL, .look = LOOK_SPARSE},
    };
    g_autoptr(GTree) zones = g_tree_new_full(compare_names, NULL, NULL, g_free);
    g_autoptr(Result) result = result_new(WITH_COUNT(columns));
    ZoneComparison comparison = {.zones = zones, request, result};
    if (!choose_figures(&comparison, figure ? figure : "p99", error) ||
        !add_side(&comparison, OLD, &request->old, zone, error) ||
        !add_side(&comparison, NEW, &request->new, zone, error) ||
        (!g_tree_nnodes(zones) && !zone_fail_unknown(&request->new, zone, error)))
        return NULL;
    g_tree_foreach(zones, add_zone, &comparison);
    *failure = comparison.failure;
    if (request->gate_share >= 0 && !comparison.has_gated) {
        fail(error,
             "no zone '%s' is on both sides, so the gate has nothing to judge; check that it was "
             "not renamed or inlined",
             zone);
        return NULL;
    }
    result->title = g_strdup("Zones, by count and percentile");
    diff_add_remarks(request, result);
    return g_steal_pointer(&result);
}
