/* The summary is plain HTML, so it can be searched, and read where scripts do not run. */
#include "analysis/resources/resource_facts.h"
#include "page/parts.h"
#include "query/recorded_metrics.h"
#include "ui/render.h"
#include "util/name_fit.h"
#include "util/printable.h"
#include "util/units.h"
#include "views/core/cell_text.h"
#include "views/view_list.h"

enum { TOP_FUNCTIONS = 10, TOP_ROWS = 6, MAX_LISTED_RECORDINGS = 8, NAME_WIDTH = 56 };

static void add_element(GString *html, const char *tag, const char *attributes, const char *text)
{
    g_autofree char *safe = printable(text);
    g_autofree char *escaped = g_markup_escape_text(safe, -1);
    g_string_append_printf(html, "<%s%s>%s</%s>", tag, attributes, escaped, tag);
}

static void add_fact(GString *html, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(html, "<div><dt>%s</dt>", name);
    add_element(html, "dd", "", value);
    g_string_append(html, "</div>");
}

static void add_amount(GString *html, const char *name, uint64_t amount, const char *unit)
{
    add_fact(html, name, amount ? format_amount((double)amount, unit).text : NULL);
}

static void add_run(GString *html, Recording *recording)
{
    Outcome outcome = recording_outcome(recording);
    g_autofree char *ending = outcome.is_known ? describe_outcome(&outcome) : NULL;
    const char *command = recording_setting(recording, "command");
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(
        (gint64)(recording->file->header.realtime_ns / G_GINT64_CONSTANT(1000000000)));
    g_autofree char *started = start ? g_date_time_format(start, "%F %H:%M UTC") : NULL;
    add_element(html, "p", " class=\"command\"", command ? command : recording->origin);
    g_string_append(html, "<dl>");
    add_amount(html, "Wall time", outcome.wall_ns, "ns");
    add_amount(html, "User time", outcome.user_ns, "ns");
    add_amount(html, "System time", outcome.system_ns, "ns");
    add_amount(html, "Peak resident", resource_peak_resident(recording), "bytes");
    add_fact(html, "The program", ending);
    add_fact(html, "Started", started);
    add_fact(html, "Recording", recording->origin);
    g_string_append(html, "</dl>\n");
}

static void add_name(GString *html, const Result *result, size_t row, size_t index,
                     const char *brief)
{
    g_autofree char *text = cell_to_text(result, row, index);
    g_autofree char *attributes =
        g_markup_printf_escaped(" class=\"text%s\" title=\"%s\"",
                                result->columns[index].look & LOOK_MINOR ? " minor" : "", text);
    add_element(html, "td", attributes, brief);
}

static void add_figure(GString *html, const Result *result, size_t row, size_t index)
{
    const ResultColumn *column = &result->columns[index];
    g_autofree char *text = cell_to_text(result, row, index);
    g_string_append(html, "<td>");
    add_element(html, "span", "", text);
    double whole = (double)(column->whole ? column->whole : result->whole);
    if (column->look & LOOK_SHARE && whole > 0 && *text) {
        double share = (double)result_row(result, row)[index].integer / whole;
        add_element(html, "span", " class=\"share\"", format_share(share).text);
        if (column->look & LOOK_BAR)
            g_string_append_printf(html, "<span class=\"bar\"><i style=\"width:%d%%\"></i></span>",
                                   (int)(100 * CLAMP(share, 0, 1)));
    }
    g_string_append(html, "</td>");
}

/* Returns the indexes of the columns that are shown: the figures, and then the names. */
static GArray *list_columns(const Result *result)
{
    GArray *indexes = g_array_new(false, false, sizeof(size_t));
    for (int is_last = false; is_last <= true; is_last++) {
        for (size_t i = 0; i < result->column_count; i++) {
            const ResultColumn *column = &result->columns[i];
            if (!(column->look & (LOOK_HIDDEN | LOOK_DEPTH | LOOK_SECTION)) &&
                is_last == (column->type == CELL_TEXT && !(column->look & LOOK_IN_PLACE)))
                g_array_append_val(indexes, i);
        }
    }
    return indexes;
}

static void add_headings(GString *html, const Result *result, const GArray *columns)
{
    g_string_append(html, "<thead><tr>");
    for (guint i = 0; i < columns->len; i++) {
        const ResultColumn *column = &result->columns[g_array_index(columns, size_t, i)];
        g_autofree char *name = g_strdelimit(g_strdup(column->name), "_", ' ');
        add_element(html, "th",
                    column->type == CELL_TEXT                              ? " class=\"text\""
                    : column->look & LOOK_BAR && column->look & LOOK_SHARE ? " class=\"barred\""
                                                                           : "",
                    name);
    }
    g_string_append(html, "</tr></thead>");
}

static void add_table(GString *html, const Result *result, size_t max_rows)
{
    int section = result_column_with(result, LOOK_SECTION);
    bool is_prose = result_column_with(result, LOOK_PROSE) >= 0;
    size_t row_count = MIN(result_row_count(result), max_rows);
    g_autoptr(GArray) columns = list_columns(result);
    g_autoptr(GPtrArray) briefs = g_ptr_array_new_with_free_func(g_free);
    for (size_t cell = 0; cell < row_count * columns->len; cell++)
        g_ptr_array_add(briefs, cell_to_text(result, cell / columns->len,
                                             g_array_index(columns, size_t, cell % columns->len)));
    if (!is_prose)
        names_fit(briefs, NULL, NAME_WIDTH, "…");
    g_string_append(html, is_prose ? "<table class=\"prose\">" : "<table>");
    add_headings(html, result, columns);
    g_string_append(html, "<tbody>\n");
    for (size_t row = 0; row < row_count; row++) {
        const char *heading = section < 0 ? "" : result_row(result, row)[section].text;
        if (*heading &&
            (!row || !g_str_equal(heading, result_row(result, row - 1)[section].text))) {
            g_string_append(html, "<tr>");
            add_element(html, "th", " class=\"text section\" colspan=\"64\"", heading);
        }
        g_string_append(html, "<tr>");
        for (guint i = 0; i < columns->len; i++) {
            size_t index = g_array_index(columns, size_t, i);
            if (result->columns[index].type == CELL_TEXT)
                add_name(html, result, row, index, briefs->pdata[row * columns->len + i]);
            else
                add_figure(html, result, row, index);
        }
        g_string_append(html, "</tr>\n");
    }
    g_string_append(html, "</tbody></table>\n");
}

/* `address` is that of the panel that has the rest. */
static void add_finding(GString *html, const char *title, const char *address, const Result *result,
                        size_t max_rows)
{
    g_autofree char *link = g_strdup_printf(" href=\"#%s\"", address);
    g_string_append(html, "<section><h2>");
    add_element(html, "a", link, title);
    g_string_append(html, "</h2>\n");
    add_table(html, result, max_rows);
    g_string_append(html, "</section>\n");
}

/* Counts the first rows that have weight of their own, or that are the headings of an outline. */
static size_t count_leading(const Result *result, ColumnLook look, bool is_zero)
{
    int column = result_column_with(result, look);
    size_t count = 0;
    while (count < result_row_count(result) &&
           (column < 0 || !result_row(result, count)[column].integer == is_zero))
        count++;
    return count;
}

static void add_top_functions(GString *html, const PageSide *side, const char *name, size_t count)
{
    g_autoptr(Result) result = page_run_view(side, &functions_view, name, NULL, count);
    if (!result)
        return;
    const Metric *metric = metric_find_in(side->query.recordings, name, NULL);
    g_autofree char *title = g_strdup_printf(
        "%s: %s", metric->doc, format_amount((double)result->whole, metric->unit).text);
    g_autofree char *escaped = g_uri_escape_string(name, NULL, false);
    g_autofree char *address = g_strconcat("panel=functions&amp;metric=", escaped, NULL);
    add_finding(html, title, address, result, count_leading(result, LOOK_SHARE, false));
}

static void add_report(GString *html, const PageTable *table)
{
    const Result *result = table->result;
    g_autofree char *address =
        g_strconcat("panel=", table->view ? table->view->name : "diff", NULL);
    size_t count = count_leading(result, LOOK_DEPTH, true);
    count -= count > 1 && count < result_row_count(result);
    add_finding(html, result->title ? result->title : "", address, result, MIN(count, TOP_ROWS));
}

/* Returns the names of the metrics by which the views want the top functions shown. */
static GPtrArray *list_summary_metrics(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < view_count; i++)
        for (const char *const *name = all_views[i]->summary_metrics; name && *name; name++)
            g_ptr_array_add(names, (void *)*name);
    return names;
}

static const char *chosen_metric(const Query *query)
{
    return query->metric ? query->metric->name : default_metric_name(query->recordings);
}

static void add_reports(GString *html, const PageSide *side, const GArray *tables, bool are_leading)
{
    const View *last = NULL;
    for (guint i = 0; i < tables->len; i++) {
        const PageTable *table = &g_array_index(tables, PageTable, i);
        if (table->view && table->view != last && table->side == side->number &&
            are_leading == (table->view->section == SUMMARY_FINDINGS))
            add_report(html, table);
        last = table->side == side->number ? table->view : last;
    }
}

static bool add_findings(GString *html, const PageSide *side, const GArray *tables)
{
    const char *usual = default_metric_name(side->query.recordings);
    g_autoptr(GPtrArray) others = list_summary_metrics();
    const char *chosen = chosen_metric(&side->query);
    add_reports(html, side, tables, true);
    if (!g_str_equal(chosen, usual) &&
        !g_ptr_array_find_with_equal_func(others, chosen, g_str_equal, NULL))
        add_top_functions(html, side, chosen, TOP_FUNCTIONS);
    add_top_functions(html, side, usual, TOP_FUNCTIONS);
    add_reports(html, side, tables, false);
    for (guint i = 0; i < others->len; i++)
        if (!g_str_equal(others->pdata[i], usual))
            add_top_functions(html, side, others->pdata[i], TOP_ROWS);
    return html->len;
}

static void add_side(GString *html, const PageSide *side, const GArray *tables)
{
    const GPtrArray *recordings = side->query.recordings;
    g_autoptr(GString) findings = g_string_new(NULL);
    bool has_data = add_findings(findings, side, tables);
    g_string_append_printf(html, "<div data-side=\"%d\">", side->number);
    if (side->request->compares) {
        const char *name = g_array_index(side->request->operands, PageOperand, side->number).name;
        g_autofree char *heading = g_strconcat(side->number ? "New: " : "Old: ", name, NULL);
        add_element(html, "h3", " class=\"divider\"", heading);
    }
    for (guint i = 0; i < MIN(recordings->len, side->request->compares ? 1 : MAX_LISTED_RECORDINGS);
         i++)
        add_run(html, recordings->pdata[i]);
    if (recordings->len > 1)
        g_string_append_printf(
            html, "<p class=\"note\">The figures below are sums over %u recordings.</p>",
            recordings->len);
    if (!has_data)
        add_element(html, "p", " class=\"warning\"",
                    filter_is_empty(side->query.filter)
                        ? "The recording is empty: it has no samples or other events."
                        : "The filter selects no events.");
    g_autoptr(GPtrArray) warnings = query_warnings(&side->query);
    for (guint i = 0; i < warnings->len; i++)
        add_element(html, "p", " class=\"warning\"", warnings->pdata[i]);
    const json_t *notices = json_object_get(side->payload->document, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++)
        add_element(html, "p", " class=\"note\"", json_string_value(json_array_get(notices, i)));
    g_string_append_printf(html, "<div class=\"findings\">%s</div></div>", findings->str);
}

static void add_change(GString *html, const PageSide *new, const GArray *tables)
{
    for (guint i = 0; i < tables->len; i++) {
        const PageTable *table = &g_array_index(tables, PageTable, i);
        if (table->view || table->side != new->number ||
            !g_str_equal(table->metric->name, chosen_metric(&new->query)))
            continue;
        g_string_append(html, "<div class=\"findings\">");
        add_report(html, table);
        g_string_append(html, "</div>");
        const GPtrArray *warnings = table->result->warnings;
        for (guint j = 0; j < warnings->len; j++)
            if (!g_regex_match_simple("^(old|new): ", warnings->pdata[j], G_REGEX_RAW, 0))
                add_element(html, "p", " class=\"warning\"", warnings->pdata[j]);
    }
}

GString *page_summary(const PageSide *sides, size_t side_count, const GArray *tables)
{
    GString *html = g_string_new(NULL);
    add_change(html, &sides[side_count - 1], tables);
    for (size_t i = side_count; i-- > 0;)
        add_side(html, &sides[i], tables);
    return html;
}
