/* Runs every view that the page cannot work out from its series, and packs the results. */
#include "page/layouts.h"
#include "query/recorded_metrics.h"
#include "tables/run.h"
#include "ui/json.h"
#include "views/core/cell_text.h"
#include "views/view_list.h"

Result *page_run_view(const PageSide *side, const View *view, const char *metric, const char *by,
                      size_t max_rows)
{
    g_autoptr(Filter) filter = filter_copy(side->query.filter);
    ViewRequest run = {side->query, max_rows, .by = by, .paths = side->request->paths};
    metric = metric ? metric : view_metric_name(view, side->query.recordings);
    run.query.filter = filter;
    run.query.metric = metric_find_in(run.query.recordings, metric, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Result) result = run.query.metric ? view_run(view, &run, &error) : NULL;
    return result && result_row_count(result) ? g_steal_pointer(&result) : NULL;
}

static void clear_table(void *pointer)
{
    PageTable *table = pointer;
    result_free(table->result);
    json_decref(table->layout);
}

GArray *page_tables_new(void)
{
    GArray *tables = g_array_new(false, false, sizeof(PageTable));
    g_array_set_clear_func(tables, clear_table);
    return tables;
}

/* A title loses the command, which heads the whole page. */
static void shorten_title(const Query *query, char *title)
{
    g_autofree char *ending = view_title_of(query, "");
    if (title && g_str_has_suffix(title, ending))
        title[strlen(title) - strlen(ending)] = '\0';
}

static void add_view(GArray *tables, PageSide side, const View *view)
{
    const GPtrArray *recordings = side.query.recordings;
    json_t *all_facts = json_object_get(side.payload->document, "facts");
    g_autoptr(GArray) layouts = g_array_new(false, false, sizeof(Layout));
    side.query.metric = metric_find_in(recordings, view_metric_name(view, recordings), NULL);
    for (size_t i = 0; !i || (view->groupings && view->groupings[i]); i++) {
        PageTable table = {view, side.number, view->groupings ? view->groupings[i] : NULL};
        table.result = page_run_view(&side, view, NULL, table.by, MAX_TABLE_ROWS);
        if (!table.result)
            continue;
        shorten_title(&side.query, table.result->title);
        if (view->lay_out) {
            g_array_set_size(layouts, layouts->len + 1);
            Layout *layout = &g_array_index(layouts, Layout, layouts->len - 1);
            view->lay_out(&(ViewRequest){side.query, .by = table.by}, layout);
            table.layout = page_describe_layout(layout);
            json_object_update_new(table.layout, json_pack("{sI si}", "facts",
                                                           (json_int_t)json_array_size(all_facts),
                                                           "place", (int)layouts->len - 1));
        }
        g_array_append_val(tables, table);
    }
    if (layouts->len)
        json_array_append_new(
            all_facts, page_pack_facts(&side, (Layout *)(void *)layouts->data, layouts->len));
}

void page_add_views(GArray *tables, const PageSide *side)
{
    for (const View *const *view = all_views; view < all_views + view_count; view++)
        if (!((*view)->roles & BUILT_INTO_PAGE) && view_is_called_for(*view, &side->query))
            add_view(tables, *side, *view);
}

static json_t *describe_column(const Result *result, const ResultColumn *column)
{
    static const char *const types[] = {[CELL_TEXT] = "text",
                                        [CELL_INTEGER] = "integer",
                                        [CELL_REAL] = "real",
                                        [CELL_BOOL] = "bool"};
    static const struct {
        ColumnLook look;
        const char *name;
    } looks[] = {{LOOK_SHARE, "share"},     {LOOK_BAR, "bar"},       {LOOK_DEPTH, "depth"},
                 {LOOK_MINOR, "minor"},     {LOOK_HIDDEN, "hidden"}, {LOOK_FRACTION, "fraction"},
                 {LOOK_SECTION, "section"}, {LOOK_SPARSE, "sparse"}, {LOOK_EXACT, "exact"},
                 {LOOK_IN_PLACE, "inPlace"}};
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(looks); i++)
        if (column->look & looks[i].look)
            json_array_append_new(names, json_string(looks[i].name));
    return json_pack("{so ss so so sf}", "name", json_printable(column->name), "type",
                     types[column->type], "unit",
                     column->unit ? json_printable(column->unit) : json_null(), "looks", names,
                     "whole", (double)(column->whole ? column->whole : result->whole));
}

/* A number goes with the text that a report shows for it. */
static json_t *describe_cell(const Result *result, size_t row, size_t column)
{
    g_autofree char *text = cell_to_text(result, row, column);
    if (result_cell_type(result, row, column) == CELL_TEXT)
        return json_string_nocheck(text);
    return json_pack("[so]", text, json_of_cell(result, row, column));
}

/* Exact counts, for one, have no times or threads. The table of settings stands for counters. */
static bool takes_selection(const PageTable *table)
{
    const Table *source = table->view ? table->view->table : NULL;
    return !source || table_has_time(source) || source == &settings_table;
}

static const char *subject_of(const View *view)
{
    const Metric *metric = view && view->metric ? built_in_metric(view->metric) : NULL;
    if (metric && !metric->parts[1].table)
        return metric->parts[0].table->name;
    return view && view->table ? view->table->name : "";
}

static json_t *describe_table(const PageTable *table)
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
    json_t *described =
        json_pack("{ss ss? ss si so ss sO?}", "view", view ? view->name : "diff", "panelTitle",
                  view ? view->panel_title : "Changes", "by", table->by ? table->by : "", "side",
                  table->side, "metric", json_printable(table->metric ? table->metric->name : ""),
                  "subject", subject_of(view), "layout", table->layout);
    json_object_update_new(
        described,
        json_pack("{so sb sb sb so so so so}", "title", json_printable(result->title), "stretches",
                  result->stretches_bars, "takesSelection", takes_selection(table), "isCut",
                  result_row_count(result) >= MAX_TABLE_ROWS, "columns", columns, "rows", rows,
                  "notes", json_printables(result->notes), "warnings",
                  json_printables(result->warnings)));
    return described;
}

void page_add_tables(Payload *payload, const GArray *tables)
{
    json_t *all = json_array();
    for (guint i = 0; i < tables->len; i++)
        json_array_append_new(all, describe_table(&g_array_index(tables, PageTable, i)));
    json_object_set_new(payload->document, "tables", all);
}
