/* The feedback view: each counted site with its outcomes, the busiest first. */
#include "views/counts/feedback.h"

#include "base/search.h"
#include "util/failure.h"

SiteCounts *load_wanted_sites(const ViewRequest *request, GError **error)
{
    if (!query_check_counts(&request->query, error))
        return NULL;
    g_autoptr(SiteCounts) counts = site_counts_load(&request->query, COUNTS_BY_FILE);
    GPtrArray *sites = counts->sites;
    guint kept = 0;
    for (guint i = 0; i < sites->len; i++) {
        CountedSite *site = sites->pdata[i];
        if (!view_wants_function(request,
                                 &(FrameName){site->function->name, site->function->mangled}))
            continue;
        sites->pdata[i] = sites->pdata[kept];
        sites->pdata[kept++] = site;
    }
    bool is_misnamed = sites->len && !kept && !request->is_one_of_many;
    g_ptr_array_set_size(sites, (gint)kept);
    if (!is_misnamed)
        return g_steal_pointer(&counts);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < counts->functions->len; i++)
        g_ptr_array_add(names, (void *)((CountedFunction *)counts->functions->pdata[i])->name);
    const char *name = request->functions->pdata[0];
    const char *nearest = nearest_name(name, names);
    fail_as(error, FAILURE_MISUSE, "no function '%s' was counted%s%s%s", name,
            nearest ? "; did you mean '" : "", nearest ? nearest : "", nearest ? "'?" : "");
    return NULL;
}

static int compare_totals(const void *left, const void *right)
{
    int order =
        compare_u64((*(CountedSite *const *)right)->total, (*(CountedSite *const *)left)->total);
    return order ? order : site_compare_places(left, right);
}

static Result *build(const ViewRequest *request, GError **error)
{
    static const ResultColumn columns[] = {
        {"function", CELL_TEXT},
        {"file", CELL_TEXT, .look = LOOK_TAIL | LOOK_MINOR},
        {"line", CELL_INTEGER},
        {"column", CELL_INTEGER, .look = LOOK_HIDDEN},
        {"kind", CELL_TEXT},
        {"detail", CELL_TEXT, .look = LOOK_MINOR},
        {"total", CELL_INTEGER, "", LOOK_IN_PLACE},
        {"outcomes", CELL_TEXT, .look = LOOK_COUNTS},
    };
    g_autoptr(SiteCounts) counts = load_wanted_sites(request, error);
    if (!counts)
        return NULL;
    Result *result = result_new(WITH_COUNT(columns));
    result->title = view_title_of(&request->query, "Exact counts");
    g_ptr_array_sort(counts->sites, request->functions ? site_compare_places : compare_totals);
    for (guint i = 0; i < counts->sites->len; i++) {
        const CountedSite *site = counts->sites->pdata[i];
        g_autofree char *outcomes = site_outcomes_text(site);
        result_add_row(result,
                       (Cell[]){cell_text(site->function->name), cell_text(site->file),
                                cell_count(site->line), cell_count(site->column),
                                cell_text(site_kind_name(site->kind)), cell_text(site->detail),
                                cell_count(site->total), cell_text(outcomes)});
    }
    return result;
}

const View feedback_view = {
    .name = "feedback",
    .doc = "the exact counts of each site, in a program built by kymo cc",
    .build = build,
    .table = &counts_table,
    .remedy = COUNTS_REMEDY,
    .options = TAKES_FUNCTION,
};
