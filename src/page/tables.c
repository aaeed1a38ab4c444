/* Runs every view that the page cannot work out from its series, and packs the results. */
#include "page/parts.h"
#include "query/recorded_metrics.h"
#include "tables/run.h"
#include "ui/json.h"
#include "views/core/cell_text.h"
#include "views/runs/diff.h"
#include "views/view_list.h"

enum { MAX_TABLE_ROWS = 5000 };

Result *page_run_view(const PageRequest *request, const View *view, const char *metric,
                      const char *by, size_t max_rows)
{
    g_autoptr(Filter) filter = filter_copy(request->query.filter);
    ViewRequest run = {request->query, max_rows, .by = by, .paths = request->paths};
    metric = metric ? metric : view_metric_name(view, request->query.recordings);
    run.query.filter = filter;
    run.query.metric = metric_find_in(run.query.recordings, metric, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Result) result = run.query.metric ? view_run(view, &run, &error) : NULL;
    return result && result_row_count(result) ? g_steal_pointer(&result) : NULL;
}

static Result *compare(const Query *query)
{
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    g_autoptr(GPtrArray) new = g_ptr_array_new();
    g_ptr_array_add(old, query->recordings->pdata[0]);
    g_ptr_array_add(new, query->recordings->pdata[1]);
    const Metric *metric = diff_metric(old, new, query->metric ? query->metric->name : NULL, NULL);
    g_autoptr(Filter) filter = filter_copy(query->filter);
    DiffRequest request = {{old, metric, filter, query->style},
                           {new, metric, filter, query->style},
                           MAX_TABLE_ROWS,
                           -1};
    g_autofree char *failure = NULL;
    return metric ? diff_build(&request, &failure, NULL) : NULL;
}

static void clear_table(void *table)
{
    result_free(((PageTable *)table)->result);
}

/* A title loses the command, which heads the whole page. */
static void add_table(GArray *tables, const Query *query, PageTable table)
{
    if (!table.result)
        return;
    char *title = table.result->title;
    g_autofree char *ending = view_title_of(query, "");
    if (title && g_str_has_suffix(title, ending))
        title[strlen(title) - strlen(ending)] = '\0';
    g_array_append_val(tables, table);
}

GArray *page_tables_build(const PageRequest *request)
{
    GArray *tables = g_array_new(false, false, sizeof(PageTable));
    g_array_set_clear_func(tables, clear_table);
    if (request->query.recordings->len == 2)
        add_table(tables, &request->query, (PageTable){.result = compare(&request->query)});
    for (const View *const *listed = all_views; listed < all_views + view_count; listed++) {
        const View *view = *listed;
        if (view->roles & BUILT_INTO_PAGE || !view_is_called_for(view, &request->query))
            continue;
        for (size_t i = 0; !i || (view->groupings && view->groupings[i]); i++) {
            const char *by = view->groupings ? view->groupings[i] : NULL;
            Result *result = page_run_view(request, view, NULL, by, MAX_TABLE_ROWS);
            add_table(tables, &request->query, (PageTable){view, by, result});
        }
    }
    return tables;
}

static json_t *describe_column(const Result *result, const ResultColumn *column)
{
    static const struct {
        ColumnLook look;
        const char *name;
    } looks[] = {{LOOK_SHARE, "share"},     {LOOK_BAR, "bar"},       {LOOK_DEPTH, "depth"},
                 {LOOK_MINOR, "minor"},     {LOOK_HIDDEN, "hidden"}, {LOOK_FRACTION, "fraction"},
                 {LOOK_SECTION, "section"}, {LOOK_SPARSE, "sparse"}};
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(looks); i++)
        if (column->look & looks[i].look)
            json_array_append_new(names, json_string(looks[i].name));
    return json_pack("{so sb so sf}", "name", json_printable(column->name), "isText",
                     column->type == CELL_TEXT, "looks", names, "whole",
                     (double)(column->whole ? column->whole : result->whole));
}

/* A number goes with the text that a report shows for it. */
static json_t *describe_cell(const Result *result, size_t row, size_t column)
{
    g_autofree char *text = cell_to_text(result, row, column);
    if (result_cell_type(result, row, column) == CELL_TEXT)
        return json_string_nocheck(text);
    return json_pack("[so]", text, json_of_cell(result, row, column));
}

/* A name may come more than once, and may be that of a metric that the page leaves out. */
static json_t *list_summed_metrics(const View *view, const Query *query)
{
    if (!view->breakdown.sums)
        return json_pack("[s]", view->metric);
    json_t *names = json_array();
    for (guint i = 0; i < query->recordings->len; i++) {
        const GPtrArray *metrics = recording_metrics(query->recordings->pdata[i]);
        for (guint j = 0; j < metrics->len; j++) {
            const Metric *metric = metrics->pdata[j];
            if (view->breakdown.sums(metric->parts[0].table))
                json_array_append_new(names, json_printable(metric->name));
        }
    }
    return names;
}

static json_t *describe_breakdown(const View *view, const Query *query)
{
    static const char *const key_names[] = {[BY_FUNCTION] = "function",
                                            [BY_THREAD] = "thread",
                                            [BY_LABEL] = "label",
                                            [BY_TABLE] = "table"};
    if (!view || !view->breakdown.keys[0].heading)
        return json_null();
    const Breakdown *breakdown = &view->breakdown;
    json_t *keys = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(breakdown->keys) && breakdown->keys[i].heading; i++)
        json_array_append_new(keys, json_pack("{ss ss}", "by", key_names[breakdown->keys[i].by],
                                              "heading", breakdown->keys[i].heading));
    return json_pack("{so so ss?}", "keys", keys, "metrics", list_summed_metrics(view, query),
                     "heading", breakdown->heading);
}

/* Exact counts, for one, have no times or threads. The table of settings stands for counters. */
static bool takes_selection(const PageTable *table)
{
    const Table *source = table->view ? table->view->table : NULL;
    return !source || table_has_time(source) || source == &settings_table;
}

static json_t *describe_table(const PageTable *table, const Query *query)
{
    const View *view = table->view;
    const Result *result = table->result;
    json_t *columns = json_array();
    for (size_t i = 0; i < result->column_count; i++)
        json_array_append_new(columns, describe_column(result, &result->columns[i]));
    json_t *rows = json_array();
    for (size_t row = 0; row < result_row_count(result); row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < result->column_count; i++)
            json_array_append_new(cells, describe_cell(result, row, i));
        json_array_append_new(rows, cells);
    }
    json_t *notes = json_array();
    for (guint i = 0; i < result->notes->len; i++)
        json_array_append_new(notes, json_printable(result->notes->pdata[i]));
    return json_pack("{ss ss ss? ss ss so so sb sb sb so so so}", "verb", view ? "report" : "diff",
                     "view", view ? view->name : "diff", "panelTitle",
                     view ? view->panel_title : "Changes", "by", table->by ? table->by : "",
                     "subject", view && view->table ? view->table->name : "", "breakdown",
                     describe_breakdown(view, query), "title", json_printable(result->title),
                     "stretches", result->stretches_bars, "takesSelection", takes_selection(table),
                     "isCut", result_row_count(result) >= MAX_TABLE_ROWS, "columns", columns,
                     "rows", rows, "notes", notes);
}

void page_add_tables(Payload *payload, const Query *query, const GArray *tables)
{
    json_t *all = json_array();
    for (guint i = 0; i < tables->len; i++)
        json_array_append_new(all, describe_table(&g_array_index(tables, PageTable, i), query));
    json_object_set_new(payload->document, "tables", all);
}
