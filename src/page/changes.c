/* Compares the two sides as `kymo diff` does: by each metric that has data, and either way round. */
#include "page/parts.h"
#include "views/runs/diff.h"

static void add_comparison(GArray *tables, const PageSide *sides, int new, const char *name)
{
    const Query *query = &sides[new].query;
    GPtrArray *old = sides[!new].query.recordings;
    const Metric *metric = diff_metric(old, query->recordings, name, NULL);
    g_autoptr(Filter) filter = filter_copy(query->filter);
    DiffRequest request = {{old, metric, filter, query->style},
                           {query->recordings, metric, filter, query->style},
                           MAX_TABLE_ROWS,
                           -1};
    g_autofree char *failure = NULL;
    Result *result = metric ? diff_build(&request, &failure, NULL) : NULL;
    if (result)
        g_array_append_vals(tables, &(PageTable){.side = new, .metric = metric, .result = result},
                            1);
}

void page_add_changes(GArray *tables, const PageSide sides[2])
{
    const json_t *metrics = json_object_get(sides->payload->document, "metrics");
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const json_t *metric = json_array_get(metrics, i);
        for (int new = 1; new >= 0 && json_is_true(json_object_get(metric, "hasData")); new --)
            add_comparison(tables, sides, new, json_string_value(json_object_get(metric, "name")));
    }
}
