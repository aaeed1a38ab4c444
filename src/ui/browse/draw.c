/* Draws the heading, the rows and the lines at the foot. */
#include "ui/browse/browser.h"
#include "util/printable.h"
#include "util/units.h"

#include <float.h>

enum { SHARE_CELLS = 7, AMOUNT_CELLS = 10, WIDE_SCREEN = 110, NARROW_SCREEN = 60, MAX_INDENT = 24 };

typedef struct Columns {
    const Outline *outline;
    const char *unit;
    int bar_cells;
    bool has_whole_bar;
    bool has_parent_bar;
    bool is_narrow;
    double full_of_whole; /* the shares that fill a bar */
    double full_of_parent;
} Columns;

static double fraction(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

bool browser_matches(const Browser *browser, const Topic *topic)
{
    return *browser->search && topic && topic->parent && strcasestr(topic->name, browser->search);
}

static void draw_title(Browser *browser)
{
    g_autofree char *title =
        view_title(&browser->request.query, browser_spot(browser)->outline->root->weight);
    terminal_fill(0, 0, terminal_width(), INK_REVERSE, title);
    int x = 0;
    for (Panel panel = 0; panel < PANEL_COUNT; panel++) {
        bool is_shown = panel == browser->panel;
        g_autofree char *tab = g_strdup_printf(is_shown ? "[%s]" : " %s ", panel_names[panel]);
        x = terminal_put(1, x, terminal_width(), is_shown ? INK_BOLD : INK_DIM, tab);
    }
    if (browser->warning_count) {
        g_autofree char *text = g_strdup_printf(" ! %u warning%s", browser->warning_count,
                                                browser->warning_count > 1 ? "s" : "");
        x = terminal_put(1, x, terminal_width(), INK_WARNING, text);
    }
    const Question *question = &browser->question;
    const Filter *given = browser->given->view.query.filter;
    const char *const parts[][2] = {
        {"  where ", question->where},
        {"  time ", question->range},
        {"  file ", question->only ? question->only->origin : ""},
        {"  ", !filter_is_empty(given) ? "(filtered by options)" : ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!*parts[i][1])
            continue;
        x = terminal_put(1, x, terminal_width(), INK_DIM, parts[i][0]);
        x = terminal_put(1, x, terminal_width(), INK_PLAIN, parts[i][1]);
    }
}

/* Such as a file that is all of the unit of its name. */
static bool adds_nothing(const Topic *topic)
{
    return topic->parent && topic->weight == topic->parent->weight &&
           (g_str_equal(topic->name, NAME_UNKNOWN) ||
            g_str_equal(topic->name, topic->parent->name));
}

/* The path to the current topic, with the share of each step. Its start is dropped to fit. */
static void draw_path(const Spot *spot)
{
    Screen screen = terminal_screen();
    g_autoptr(GString) path = g_string_new(NULL);
    for (const Topic *topic = spot->current; topic; topic = topic->parent) {
        if (adds_nothing(topic))
            continue;
        g_autofree char *safe = printable(topic->name);
        g_autofree char *name = screen_fit(&screen, safe, screen.width / 2);
        bool is_all_of_parent =
            !topic->parent || (path->len && topic->weight == topic->parent->weight);
        g_autofree char *step = g_strconcat(
            name, is_all_of_parent ? "" : " ",
            is_all_of_parent
                ? ""
                : format_share(fraction(topic->weight, spot->outline->root->weight)).text,
            path->len ? " > " : "", NULL);
        bool fits = !path->len || text_width(step) + text_width(path->str) +
                                          (topic->parent ? strlen("... > ") : 0) <=
                                      screen.width;
        g_string_prepend(path, fits ? step : "... > ");
        if (!fits)
            break;
    }
    terminal_put(2, 0, terminal_width(), INK_BOLD, path->str);
}

static int put_right(int y, int x, int cells, Ink ink, const char *text)
{
    int spare = MAX(cells - (int)strlen(text), 1);
    terminal_put(y, x + spare, cells - 1, ink, text);
    return x + cells;
}

static int put_bar(int y, int x, const Columns *columns, Ink ink, double share)
{
    Screen screen = terminal_screen();
    g_autofree char *bar = screen_bar(&screen, share, columns->bar_cells);
    terminal_put(y, x + 1, columns->bar_cells, ink, bar);
    return x + 1 + columns->bar_cells;
}

/* With no row, it puts the headings. Returns the column where the name goes. */
static int put_numbers(int y, const Columns *columns, const Row *row, bool is_selected)
{
    Ink ink = !row ? INK_DIM : is_selected ? INK_REVERSE : INK_PLAIN;
    Ink bar_ink = is_selected ? INK_REVERSE : INK_BAR;
    uint64_t whole = columns->outline->root->weight;
    double of_whole = row ? fraction(row->weight, whole) : 0;
    double of_parent = row ? fraction(row->weight, row->above->weight) : 0;
    int x = put_right(y, 1, SHARE_CELLS, ink,
                      row ? format_share(of_whole).text : columns->outline->weight_name);
    x = put_right(y, x, AMOUNT_CELLS, ink,
                  row ? format_amount((double)row->weight, columns->unit).text : "");
    if (columns->has_whole_bar)
        x = put_bar(y, x, columns, bar_ink, of_whole / columns->full_of_whole);
    if (!columns->is_narrow && (!columns->outline->has_self || columns->has_parent_bar))
        x = put_right(y, x, SHARE_CELLS, ink, row ? format_share(of_parent).text : "parent");
    if (columns->has_parent_bar)
        x = put_bar(y, x, columns, bar_ink, of_parent / columns->full_of_parent);
    if (!columns->is_narrow && columns->outline->has_self)
        x = put_right(y, x, SHARE_CELLS, ink,
                      !row ? "self"
                      : row->topic && row->topic->self
                          ? format_share(fraction(row->topic->self, whole)).text
                          : "");
    return x + 1;
}

static Columns choose_columns(Browser *browser)
{
    Look look = browser_look(browser);
    bool is_narrow = terminal_width() < NARROW_SCREEN;
    Columns columns = {
        browser_spot(browser)->outline,
        browser->question.metric->unit,
        terminal_width() < WIDE_SCREEN ? 8 : 16,
        !is_narrow && (look.bars == BARS_OF_WHOLE || look.bars == BARS_BOTH),
        !is_narrow && (look.bars == BARS_OF_PARENT || look.bars == BARS_BOTH),
        is_narrow,
        look.stretches ? DBL_MIN : 1,
        look.stretches ? DBL_MIN : 1,
    };
    for (guint i = 0; i < browser->rows->len; i++) {
        const Row *row = &g_array_index(browser->rows, Row, i);
        columns.full_of_whole =
            MAX(columns.full_of_whole, fraction(row->weight, columns.outline->root->weight));
        columns.full_of_parent =
            MAX(columns.full_of_parent, fraction(row->weight, row->above->weight));
    }
    return columns;
}

static void draw_row(Browser *browser, const Columns *columns, int y, guint index, int least_indent)
{
    const Row *row = &g_array_index(browser->rows, Row, index);
    bool is_selected = index == browser->row;
    Ink ink = is_selected ? INK_REVERSE : INK_PLAIN;
    int width = terminal_width();
    terminal_fill(y, 0, width, ink, is_selected ? ">" : "");
    if (g_hash_table_contains(browser->marked, row->topic))
        terminal_put(y, 1, 1, ink, "*");
    int x = put_numbers(y, columns, row, is_selected);
    x += MIN(row->indent - least_indent, MIN(MAX_INDENT, (width - x) / 2));
    x = terminal_put(y, x, 2, ink, row->is_open ? "- " : row->can_open ? "+ " : "  ");
    g_autofree char *name = row_name(row);
    x = terminal_put(y, x, width,
                     !is_selected && browser_matches(browser, row->topic) ? INK_MATCH : ink, name);
    if (row->topic && x + 8 < width)
        terminal_put(y, x + 2, width, is_selected ? ink : INK_DIM, row->topic->detail);
}

static void draw_rows(Browser *browser)
{
    const GArray *rows = browser->rows;
    Columns columns = choose_columns(browser);
    int x = put_numbers(HEAD_LINES - 1, &columns, NULL, false);
    const Topic *first = rows->len ? g_array_index(rows, Row, 0).topic : NULL;
    Look look = browser_look(browser);
    g_autofree char *gather = g_strdup_printf(", under %d%% gathered", look.gather_percent);
    g_autofree char *heading =
        g_strconcat(first ? first->kind : "name", look.sorts_by_name ? ", by name" : "",
                    look.stretches ? ", stretched" : "", look.gather_percent ? gather : "", NULL);
    terminal_put(HEAD_LINES - 1, x + 2, terminal_width(), INK_DIM, heading);
    if (!rows->len)
        terminal_put(HEAD_LINES, 2, terminal_width(), INK_PLAIN,
                     "Nothing here has any weight; try another metric (M) or filter (w).");
    browser->top = scroll_to(browser->top, browser->row, rows->len, body_lines());
    guint end = MIN(rows->len, browser->top + (guint)MAX(body_lines(), 0));
    int least_indent = G_MAXINT;
    for (guint i = browser->top; i < end; i++)
        least_indent = MIN(least_indent, g_array_index(rows, Row, i).indent);
    for (guint i = browser->top; i < end; i++)
        draw_row(browser, &columns, HEAD_LINES + (int)(i - browser->top), i, least_indent);
}

static void draw_foot(Browser *browser)
{
    const Spot *spot = browser_spot(browser);
    const Topic *topic = spot->selected;
    int y = terminal_height() - FOOT_LINES;
    int x = 0;
    if (topic && browser->panel == PANEL_FLAME) {
        g_autofree char *weight = g_strdup_printf(
            "%s %s  ", format_share(fraction(topic->weight, spot->outline->root->weight)).text,
            format_amount((double)topic->weight, browser->question.metric->unit).text);
        x = terminal_put(y, x, terminal_width(), INK_BOLD, weight);
    } else if (browser->rows->len && browser->panel != PANEL_FLAME) {
        g_autofree char *place = g_strdup_printf("%u/%u  ", browser->row + 1, browser->rows->len);
        x = terminal_put(y, x, terminal_width(), INK_DIM, place);
    }
    if (topic) {
        bool has_fuller_name = spot->outline->skips_sole_children && !*topic->detail;
        x = terminal_put(y, x, terminal_width(), INK_PLAIN,
                         has_fuller_name ? topic->key : topic->name);
        terminal_put(y, x + 2, terminal_width(), INK_DIM, topic->detail);
    }
    terminal_fill(y + 1, 0, terminal_width(), browser->message ? INK_BOLD : INK_DIM,
                  browser->message ? browser->message
                                   : "Enter in  Bksp out  Tab panel  / search  M metric  w filter  "
                                     "? help  q quit");
}

void browser_draw(void *context)
{
    Browser *browser = context;
    terminal_clear();
    draw_title(browser);
    draw_path(browser_spot(browser));
    if (browser->panel == PANEL_FLAME)
        flame_draw(browser);
    else
        draw_rows(browser);
    draw_foot(browser);
}

void draw_busy(void)
{
    terminal_fill(terminal_height() - 1, 0, terminal_width(), INK_BOLD, "Working...");
    terminal_show();
}
