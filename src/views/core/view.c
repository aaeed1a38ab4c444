/* What all views have in common: checks, groups, limits, titles and warnings. */
#include "views/core/view.h"

#include "query/recorded_metrics.h"
#include "query/scan/run_facts.h"
#include "query/site_counts.h"
#include "tables/cpu.h"
#include "util/failure.h"
#include "util/units.h"

#define HOT_SHARE 0.05

const char *view_metric_name(const View *view, const GPtrArray *recordings)
{
    return view->metric ? view->metric : default_metric_name(recordings);
}

bool view_is_called_for(const View *view, const Query *query)
{
    /* A file that was cut before its first schema passes the checks, but has nothing to show. */
    bool has_table = !view->table;
    for (guint i = 0; i < query->recordings->len && !has_table; i++)
        has_table = recording_has_table(query->recordings->pdata[i], view->table);
    if (!has_table || (view->table && !query_check_table(query, view->table, "", NULL)))
        return false;
    Query own = *query;
    own.metric = view->metric ? metric_find_in(query->recordings, view->metric, NULL) : NULL;
    return (!own.metric || query_check(&own, NULL)) &&
           (!view->is_called_for || view->is_called_for(query));
}

char *view_title_of(const Query *query, const char *subject)
{
    if (query->recordings->len > 1)
        return g_strdup_printf("%s in %u recordings", subject, query->recordings->len);
    Recording *recording = query->recordings->pdata[0];
    const char *command = recording_setting(recording, "command");
    return g_strdup_printf("%s in %s", subject, command ? command : recording->path);
}

char *view_title(const Query *query, uint64_t whole)
{
    g_autofree char *subject = g_strdup_printf(
        "%s: %s", query->metric->doc, format_amount((double)whole, query->metric->unit).text);
    return view_title_of(query, subject);
}

size_t view_grouping(const ViewRequest *request, const char *const *groupings)
{
    for (size_t i = 0; request->by && groupings[i]; i++)
        if (g_str_equal(groupings[i], request->by))
            return i;
    return 0;
}

static bool has_own_grouping(const View *view, const char *by)
{
    return view->options & NEEDS_GROUPS ||
           (view->groupings && g_strv_contains(view->groupings, by));
}

static Result *build_by_group(const View *view, const ViewRequest *request, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Result *result = view_build_by_group(view, request, &failure);
    if (result)
        return result;
    /* A lone word that is no column was more likely meant as one of the view's own. */
    if (view->groupings && failure->code == FAILURE_EXPRESSION &&
        g_regex_match_simple("^\\w+$", request->by, 0, 0) && query_succeeded(&request->query, NULL))
        find_named(view->groupings, g_strv_length((char **)view->groupings), sizeof(char *),
                   "grouping", request->by, error);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static void sort_by_name(Result *result)
{
    if (result->cell_types || result_column_with(result, LOOK_DEPTH | LOOK_SECTION | LOOK_KEY) >= 0)
        return;
    size_t column = 0;
    while (column < result->column_count && result->columns[column].type != CELL_TEXT)
        column++;
    result_sort(result, &column, column < result->column_count);
}

Result *view_build(const View *view, const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    bool reads_metric = view_reads_metric(view);
    if (reads_metric && request->metrics && request->metrics->len > 1)
        return view_build_side_by_side(view, request, error);
    bool has_enough =
        view->options & SHOWS_COUNTS && query->metric == &cpu_metric && query_has_counts(query);
    if ((view->table && !query_check_table(query, view->table, view->remedy, error)) ||
        (reads_metric && !has_enough && !query_check(query, error)))
        return NULL;
    if (request->by && !has_own_grouping(view, request->by))
        return build_by_group(view, request, error);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Result) result = view->build(request, &failure);
    if (!query_succeeded(query, error))
        return NULL;
    if (!result)
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (request->sorts_by_name)
        sort_by_name(result);
    return g_steal_pointer(&result);
}

void view_cut(const ViewRequest *request, Result *result)
{
    size_t count = result_row_count(result);
    if (!request->max_rows || count <= request->max_rows)
        return;
    g_array_set_size(result->cells, (guint)(request->max_rows * result->column_count));
    result_add_note(result, "Showing %zu of %zu rows; --limit 0 shows all.", request->max_rows,
                    count);
}

static void warn_of_unknown_images(const Query *query, const GPtrArray *names, Result *result)
{
    for (guint i = 0; names && i < names->len; i++) {
        bool is_known = false;
        for (guint j = 0; j < query->recordings->len; j++) {
            Recording *recording = query->recordings->pdata[j];
            const GArray *images = recording_frames(recording)->images;
            for (guint id = 1; id < images->len; id++)
                is_known |= image_has_name(
                    recording_string(recording, g_array_index(images, ImageEntry, id).path),
                    names->pdata[i]);
        }
        if (!is_known)
            g_ptr_array_add(result->warnings,
                            g_strdup_printf("no image is named '%s'; --view images lists them",
                                            (const char *)names->pdata[i]));
    }
}

/* One group or metric may lack what --at or --function names, but not all of them. */
static bool check_names(const View *view, const ViewRequest *request, GError **error)
{
    guint count = request->metrics ? request->metrics->len : 1;
    if ((!request->at && !request->functions) || (count == 1 && !request->by))
        return true;
    ViewRequest plain = *request;
    plain.by = NULL;
    plain.metrics = NULL;
    for (guint i = 0; i < count; i++) {
        plain.query.metric = count > 1 ? request->metrics->pdata[i] : request->query.metric;
        g_autoptr(Result) result = view_build(view, &plain, i + 1 == count ? error : NULL);
        if (result)
            return true;
    }
    return false;
}

Result *view_run(const View *view, const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    Result *result = check_names(view, request, error) ? view_build(view, request, error) : NULL;
    if (!result)
        return NULL;
    /* The groups of a view have each been cut already. */
    if (!request->by || has_own_grouping(view, request->by))
        view_cut(request, result);
    result->stretches_bars |= request->stretches_bars;
    if (!result->title)
        result->title = view_reads_metric(view) ? view_title(query, result->whole)
                                                : view_title_of(query, view->table->doc);
    if (!filter_is_empty(query->filter))
        result_add_note(result, "Only the events that the filter selects are counted.");
    warn_of_unknown_images(query, query->style.hidden_images, result);
    warn_of_unknown_images(query, query->style.api_images, result);
    g_ptr_array_extend_and_steal(result->warnings, query_warnings(query));
    return result;
}

bool view_wants_function(const ViewRequest *request, const FrameName *name)
{
    for (guint i = 0; request->functions && i < request->functions->len; i++)
        if (function_has_name(name, request->functions->pdata[i]))
            return true;
    return !request->functions;
}

void *view_fail_function(const char *name, const char *weight, const GPtrArray *known,
                         GError **error)
{
    const char *nearest = nearest_name(name, known);
    if (nearest)
        fail_as(error, FAILURE_MISUSE, "no function '%s' has %s here; did you mean '%s'?", name,
                weight, nearest);
    else
        fail_as(error, FAILURE_MISUSE, "no function '%s' has %s here; --view functions lists them",
                name, weight);
    return NULL;
}

bool view_is_hot(const Result *result, uint64_t weight)
{
    return weight && (double)weight >= HOT_SHARE * (double)result->whole;
}

bool view_prunes(const ViewRequest *request, Result *result, uint64_t weight, bool *has_pruned)
{
    if ((double)weight >= request->min_share * (double)result->whole)
        return false;
    if (!*has_pruned)
        result_add_note(result, "Branches under %g%% are left out; --min-percent 0 shows all.",
                        100 * request->min_share);
    *has_pruned = true;
    return true;
}
