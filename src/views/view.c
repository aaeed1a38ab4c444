/* The list of views, and what they all have in common. */
#include "views/view.h"

#include "format/failure.h"
#include "query/run_facts.h"
#include "views/units.h"

#define ROWS_VIEW_DECLS
#include "rows/declarations.inc"
#undef ROWS_VIEW_DECLS

const View all_views[] = {
    {"functions", "each function's own share, and its total with all that it calls",
     build_functions_view},
    {"tree", "calls from the top down", build_tree_view, .is_tree = true},
    {"callers", "from each busy function up through its callers", build_callers_view,
     .is_tree = true},
    {"threads", "the share of each thread", build_threads_view},
#define ROWS_VIEWS
#include "rows/all.inc"
#undef ROWS_VIEWS
};

const size_t view_count = G_N_ELEMENTS(all_views);

const View *view_find(const char *name, GError **error)
{
    return find_named(all_views, view_count, sizeof *all_views, "view", name, error);
}

static char *title_of(const View *view, const Query *query, uint64_t whole)
{
    g_autofree char *subject =
        view->table && !view->metric
            ? g_strdup(view->table->doc)
            : g_strdup_printf("%s: %s", query->metric->doc,
                              format_amount((double)whole, query->metric->unit).text);
    if (query->recordings->len > 1)
        return g_strdup_printf("%s in %u recordings", subject, query->recordings->len);
    Recording *recording = query->recordings->pdata[0];
    const char *command = recording_setting(recording, "command");
    return g_strdup_printf("%s in %s", subject, command ? command : recording->path);
}

size_t view_grouping(const ViewRequest *request, const char *const *groupings)
{
    for (size_t i = 0; request->by && groupings[i]; i++)
        if (g_str_equal(groupings[i], request->by))
            return i;
    return 0;
}

static bool check_needs(const View *view, const ViewRequest *request, GError **error)
{
    if (request->by && view->groupings &&
        !find_named(view->groupings, g_strv_length((char **)view->groupings), sizeof(char *),
                    "grouping", request->by, error))
        return false;
    if (view->table && !query_check_table(&request->query, view->table, view->remedy, error))
        return false;
    return (view->table && !view->metric) || query_check(&request->query, error);
}

Result *view_run(const View *view, const ViewRequest *request, GError **error)
{
    Result *result = check_needs(view, request, error) ? view->build(request, error) : NULL;
    if (!result)
        return NULL;
    size_t count = result_row_count(result);
    if (request->max_rows && count > request->max_rows) {
        g_array_set_size(result->cells, (guint)(request->max_rows * result->column_count));
        result_add_note(result, "Showing %zu of %zu rows; --limit 0 shows all.", request->max_rows,
                        count);
    }
    if (!result->title)
        result->title = title_of(view, &request->query, result->whole);
    g_ptr_array_extend_and_steal(result->warnings, query_warnings(&request->query));
    return result;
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
