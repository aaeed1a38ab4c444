/* Pages of text: any view that `kymo report` has, any table, and the warnings. */
#include "tables/cpu.h"
#include "ui/browse/browser.h"
#include "ui/text_table.h"
#include "views/runs/sql.h"
#include "views/view_list.h"

enum { MAX_PAGE_ROWS = 5000 };
#define TREE_MIN_SHARE 0.005

typedef struct Page {
    const Result *result;
    bool is_wide; /* it is scrolled sideways, in place of being fitted */
} Page;

static void print_result(const Screen *screen, const void *context)
{
    const Page *page = context;
    Screen table_screen = *screen;
    table_screen.width = page->is_wide ? 0 : screen->width;
    text_table_print(&table_screen, page->result);
    fputc('\n', screen->out);
    for (guint i = 0; i < page->result->notes->len; i++)
        screen_paragraph(screen, STYLE_PLAIN, "", page->result->notes->pdata[i]);
    screen_warnings(screen, page->result->warnings);
}

static Result *build_view(Browser *browser, const View *view, GError **error)
{
    ViewRequest request = browser->request;
    request.max_rows = MAX_PAGE_ROWS;
    request.min_share = TREE_MIN_SHARE;
    request.depth = 0;
    if (view->metric)
        request.query.metric = built_in_metric(view->metric);
    else if (view->options & TAKES_TABLE)
        request.query.metric = &cpu_metric;
    /* A filter that does not fit this view's table must not spoil the browser's own. */
    g_autoptr(Filter) filter = filter_copy(request.query.filter);
    request.query.filter = filter;
    const Topic *selected = browser_spot(browser)->selected;
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    if (view->options & TAKES_FUNCTION && selected && *selected->function) {
        g_ptr_array_add(functions, (void *)selected->function);
        request.functions = functions;
    }
    return view_run(view, &request, error);
}

static Result *build_table(const Browser *browser, const char *name, GError **error)
{
    g_autoptr(GString) quoted = g_string_new(name);
    g_string_replace(quoted, "\"", "\"\"", 0);
    g_autofree char *text =
        g_strdup_printf("SELECT * FROM \"%s\" LIMIT %d", quoted->str, MAX_PAGE_ROWS);
    g_autoptr(SqlQuery) query = sql_query_open(browser->request.query.recordings, text, error);
    bool is_last = false;
    Result *result = query ? sql_next_result(query, &is_last, error) : NULL;
    if (!result)
        return NULL;
    g_free(result->title);
    result->title = g_strdup_printf("The table %s, unfiltered", name);
    if (!is_last || result_row_count(result) == MAX_PAGE_ROWS)
        result_add_note(result, "These are its first rows; 'kymo sql' gives all.");
    return result;
}

/* The value of a choice is its view, or NULL for a table. */
static GArray *list_pages(const Query *query)
{
    GArray *choices = g_array_new(false, false, sizeof(Choice));
    for (size_t i = 0; i < view_count; i++) {
        const View *view = all_views[i];
        if (!(view->roles & BUILT_INTO_BROWSE) && !(view->options & NEEDS_GROUPS) &&
            view_is_called_for(view, query))
            g_array_append_vals(choices, &(Choice){view->name, view->doc, view}, 1);
    }
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < query->recordings->len; i++) {
        g_autoptr(GPtrArray) tables = recording_data_tables(query->recordings->pdata[i]);
        for (guint j = 0; j < tables->len; j++) {
            const Table *table = tables->pdata[j];
            if (g_hash_table_add(listed, (void *)table->name))
                g_array_append_vals(choices, &(Choice){table->name, table->doc}, 1);
        }
    }
    return choices;
}

void choose_view(Browser *browser)
{
    g_autoptr(GArray) choices = list_pages(&browser->request.query);
    for (int index = 0;
         (index = dialog_choose("Views, then tables", choices, (guint)index)) >= 0;) {
        const Choice *choice = &g_array_index(choices, Choice, index);
        g_autoptr(GError) failure = NULL;
        draw_busy();
        g_autoptr(Result) result = choice->value ? build_view(browser, choice->value, &failure)
                                                 : build_table(browser, choice->name, &failure);
        if (result)
            dialog_page(result->title, print_result, &(Page){result, !choice->value});
        else
            show_failure(failure);
    }
}

static void print_warnings(const Screen *screen, const void *warnings)
{
    screen_warnings(screen, warnings);
}

void show_warnings(Browser *browser)
{
    g_autoptr(GPtrArray) warnings =
        outline_warnings(browser_spot(browser)->outline, &browser->request.query);
    if (warnings->len)
        dialog_page("Warnings", print_warnings, warnings);
    else
        browser_say(browser, "There are no warnings");
}
