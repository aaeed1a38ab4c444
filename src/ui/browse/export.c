/* Writes all that lies under the current topic to a file. */
#include "ui/browse/browser.h"
#include "util/failure.h"

#include <unistd.h>

enum { MAX_EXPORT_ROWS = 1000000 };

static Result *subtree_result(Browser *browser, GError **error)
{
    g_autoptr(GArray) rows = list_rows(browser, true, MAX_EXPORT_ROWS);
    if (!rows) {
        fail(error, "there are more than %d rows under this one; go further in, or gather with g",
             MAX_EXPORT_ROWS);
        return NULL;
    }
    const Spot *spot = browser_spot(browser);
    const Outline *outline = spot->outline;
    const Query *query = &browser->request.query;
    const ResultColumn columns[] = {
        {"depth", CELL_INTEGER, .look = LOOK_DEPTH},
        {"level", CELL_TEXT, .look = LOOK_HIDDEN},
        {"name", CELL_TEXT},
        {outline->weight_name, CELL_INTEGER, query->metric->unit, LOOK_SHARE | LOOK_BAR},
        {"of_parent", CELL_REAL, "", LOOK_FRACTION},
        {outline->skips_sole_children ? "source" : "image", CELL_TEXT, .look = LOOK_MINOR},
        {"self", CELL_INTEGER, query->metric->unit, LOOK_SHARE},
    };
    Result *result = result_new(columns, G_N_ELEMENTS(columns) - !outline->has_self);
    result->whole = outline->root->weight;
    g_autofree char *title = view_title(query, result->whole);
    result->title = g_strdup_printf("%s, under %s", title, spot->current->name);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        const Topic *topic = row->topic ? row->topic : &(Topic){.kind = "", .detail = ""};
        g_autofree char *name = row_name(row);
        result_add_row(result,
                       (Cell[]){{.integer = row->depth},
                                cell_text(topic->kind),
                                cell_text(name),
                                cell_count(row->weight),
                                {.real = (double)row->weight / (double)MAX(row->above->weight, 1)},
                                cell_text(topic->detail),
                                cell_count(topic->self)});
    }
    g_ptr_array_extend_and_steal(result->warnings, outline_warnings(outline, query));
    return result;
}

static OutputFormat format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (OutputFormat format = 0; dot && output_format_names[format]; format++)
        if (g_ascii_strcasecmp(dot + 1, output_format_names[format]) == 0)
            return format;
    return FORMAT_TEXT;
}

static bool may_replace(Browser *browser, const char *path)
{
    if (access(path, F_OK) != 0)
        return true;
    browser_say(browser, "Replace it? (y/n) There is already a file %s", path);
    gunichar key;
    do {
        browser_draw(browser);
        key = terminal_read(-1);
    } while (key == PRESS_NOTHING);
    browser_say(browser, "Nothing was written");
    return key == 'y' || key == 'Y';
}

void export_subtree(Browser *browser)
{
    g_autofree char *typed =
        dialog_prompt("export to (.csv, .json or text): ", "subtree.csv", browser_draw, browser);
    if (!typed || !*typed)
        return;
    g_autofree char *path = g_str_has_prefix(typed, "~/")
                                ? g_build_filename(g_get_home_dir(), typed + 2, NULL)
                                : g_strdup(typed);
    if (!may_replace(browser, path))
        return;
    draw_busy();
    g_autoptr(GError) failure = NULL;
    g_autoptr(Result) result = subtree_result(browser, &failure);
    OutputFormat format = format_of(path);
    /* In CSV they would go to standard error, and spoil the screen. */
    if (result && format == FORMAT_CSV)
        g_ptr_array_set_size(result->warnings, 0);
    if (result &&
        browser->given->save(path, format, result, browser->given->view.query.recordings, &failure))
        browser_say(browser, "Wrote %zu rows to %s", result_row_count(result), path);
    else
        show_failure(failure);
}
