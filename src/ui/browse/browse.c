/* The keys of the browser, and its loop. */
#include "ui/browse/browser.h"

static const Row *selected_row(const Browser *browser)
{
    return browser->panel != PANEL_FLAME && browser->rows->len
               ? &g_array_index(browser->rows, Row, browser->row)
               : NULL;
}

static void go_in(Browser *browser)
{
    Spot *spot = browser_spot(browser);
    const Row *row = selected_row(browser);
    if (row && !row->topic) {
        Look look = browser_look(browser);
        look.gather_percent = 0;
        browser_set_look(browser, look);
        const GPtrArray *children = outline_children(spot->outline, row->above);
        spot->selected = children->pdata[children->len - row->gathered_count];
        return;
    }
    Topic *inner = spot->selected ? outline_skip(spot->outline, spot->selected) : NULL;
    if (inner && outline_children(spot->outline, inner)->len) {
        spot->current = inner;
        spot->selected = outline_children(spot->outline, inner)->pdata[0];
        /* Among instructions the heaviest is wanted, and elsewhere the first. */
        if (!spot->selected->keeps_order)
            spot->selected = NULL;
        browser->top = 0;
    } else if (inner) {
        browser_say(browser, "Nothing lies under %s", spot->selected->name);
    }
}

static void go_out(Browser *browser)
{
    Spot *spot = browser_spot(browser);
    const Topic *top = outline_skip(spot->outline, spot->outline->root);
    while (top && top != spot->current)
        top = top->parent;
    if (top)
        browser_say(browser, "This is the top");
    else
        browser_reveal(browser, spot->current);
}

static void flip(Browser *browser)
{
    const Row *row = selected_row(browser);
    if (row && row->can_open && !g_hash_table_remove(browser->flipped, row->topic))
        g_hash_table_add(browser->flipped, row->topic);
}

static void open_row(Browser *browser)
{
    const Row *row = selected_row(browser);
    if (row && !row->is_open)
        flip(browser);
}

static void close_row(Browser *browser)
{
    const Row *row = selected_row(browser);
    if (row && row->is_open)
        flip(browser);
    else if (row && row->depth)
        browser_spot(browser)->selected = row->above;
    else
        go_out(browser);
}

static void next_panel(Browser *browser)
{
    browser_show_panel(browser, (browser->panel + 1) % PANEL_COUNT);
}

static void show_drill(Browser *browser)
{
    browser_show_panel(browser, PANEL_DRILL);
}

static void show_tree(Browser *browser)
{
    browser_show_panel(browser, PANEL_TREE);
}

static void show_flame(Browser *browser)
{
    browser_show_panel(browser, PANEL_FLAME);
}

static void show_callers(Browser *browser)
{
    const Topic *from = browser->panel == PANEL_CALLERS ? NULL : browser_spot(browser)->selected;
    browser_show_panel(browser, PANEL_CALLERS);
    Outline *outline = browser_spot(browser)->outline;
    const GPtrArray *functions = outline_children(outline, outline->root);
    for (guint i = 0; from && i < functions->len; i++) {
        if (g_str_equal(((Topic *)functions->pdata[i])->name, from->function)) {
            browser_reveal(browser, functions->pdata[i]);
            return;
        }
    }
}

static void change_sort(Browser *browser)
{
    Look look = browser_look(browser);
    look.sorts_by_name = !look.sorts_by_name;
    browser_set_look(browser, look);
}

static void change_bars(Browser *browser)
{
    static const char *const names[] = {[BARS_OF_WHOLE] = "the share of the whole",
                                        [BARS_BOTH] = "both shares",
                                        [BARS_OF_PARENT] = "the share of the parent",
                                        [BARS_NONE] = "none"};
    Look look = browser_look(browser);
    look.bars = (look.bars + 1) % BARS_COUNT;
    browser_set_look(browser, look);
    browser_say(browser, "Bars: %s", names[look.bars]);
}

static void change_stretch(Browser *browser)
{
    Look look = browser_look(browser);
    look.stretches = !look.stretches;
    browser_set_look(browser, look);
}

static void change_gather(Browser *browser)
{
    static const int percents[] = {1, 5, 10, 25, 0};
    Look look = browser_look(browser);
    size_t next = 0;
    while (percents[next] && percents[next] <= look.gather_percent)
        next++;
    look.gather_percent = percents[next];
    browser_set_look(browser, look);
}

static void share_look(Browser *browser)
{
    browser->usual_look = browser_look(browser);
    g_hash_table_remove_all(browser->looks);
    browser_say(browser, "Every list now has this sort, bars, stretch and gather");
}

static void go_to_match(Browser *browser, int step)
{
    if (!*browser->search)
        return;
    draw_busy();
    g_autoptr(GPtrArray) matches = outline_search(browser_spot(browser)->outline, browser->search);
    if (!matches->len) {
        browser_say(browser, "Nothing here has '%s' in its name", browser->search);
        return;
    }
    browser->match_index = (browser->match_index + matches->len + (guint)step) % matches->len;
    Topic *match = matches->pdata[browser->match_index];
    browser_reveal(browser, match);
    browser_say(browser, "Match %u of %u (n, N for more): %s %s", browser->match_index + 1,
                matches->len, match->kind, match->name);
}

static void search(Browser *browser)
{
    g_autofree char *text = dialog_prompt("search: ", "", browser_draw, browser);
    if (!text)
        return;
    browser->search = g_string_chunk_insert_const(browser->text, text);
    browser->match_index = 0;
    go_to_match(browser, 0);
}

static void next_match(Browser *browser)
{
    go_to_match(browser, 1);
}

static void previous_match(Browser *browser)
{
    go_to_match(browser, -1);
}

static void quit(Browser *browser)
{
    browser->is_done = true;
}

static void show_help(Browser *browser);

typedef struct Binding {
    gunichar keys[2];
    void (*act)(Browser *browser);
    const char *label; /* NULL if the row before tells of it too */
    const char *help;
} Binding;

static const Binding bindings[] = {
    {{0}, NULL, "Up Down", "Move; also j k, PgUp PgDn, Home End"},
    {{PRESS_ENTER}, go_in, "Enter Bksp", "Go into the row, and back out"},
    {{PRESS_BACKSPACE}, go_out},
    {{PRESS_RIGHT, 'l'},
     open_row,
     "Right Left",
     "Open and close the row in place; also l h, Space"},
    {{PRESS_LEFT, 'h'}, close_row},
    {{' '}, flip},
    {{PRESS_TAB}, next_panel, "Tab", "The next panel"},
    {{'d'}, show_drill, "d t c f", "The drill-down, call tree, callers or flame graph"},
    {{'t'}, show_tree},
    {{'c'}, show_callers},
    {{'f'}, show_flame},
    {{'v'}, choose_view, "v", "Any other view, or any table"},
    {{'s'}, change_sort, "s", "Sort this list by weight or by name"},
    {{'b'}, change_bars, "b", "Bars of the whole, of both, of the parent, or none"},
    {{'x'}, change_stretch, "x", "Stretch the bars, so that the longest is full"},
    {{'g'}, change_gather, "g", "Gather the rows under 1, 5, 10 or 25% of their parent"},
    {{'a'}, share_look, "a", "Give all lists the sort, bars, stretch and gather of this one"},
    {{'/'}, search, "/ n N", "Search names, and go to the next or previous match"},
    {{'n'}, next_match},
    {{'N'}, previous_match},
    {{'M'}, choose_metric, "M", "Choose the metric"},
    {{'w'}, choose_filter, "w", "Filter, as in: has(\"parse\") && time > 2s"},
    {{'F'}, choose_file, "F", "Choose one of the files, or all"},
    {{'m'}, toggle_mark, "m", "Mark the row, or take its mark off"},
    {{'\''}, choose_mark, "'", "Go to a mark, or to the time after one of the program's own"},
    {{'e'}, export_subtree, "e", "Export all that lies under the current path"},
    {{'!'}, show_warnings, "!", "The recording's warnings"},
    {{'?'}, show_help, "? q", "This help, and quit"},
    {{'q', PRESS_HANG_UP}, quit},
};

static void print_help(const Screen *screen, const void *unused)
{
    (void)unused;
    for (size_t i = 0; i < G_N_ELEMENTS(bindings); i++) {
        if (!bindings[i].label)
            continue;
        g_autofree char *label = g_strdup_printf(" %-12s", bindings[i].label);
        screen_paragraph(screen, STYLE_PLAIN, label, bindings[i].help);
    }
}

static void show_help(Browser *browser)
{
    (void)browser;
    dialog_page("Keys", print_help, NULL);
}

static void press(Browser *browser, gunichar key)
{
    g_clear_pointer(&browser->message, g_free);
    if (browser->panel == PANEL_FLAME && flame_move(browser, key))
        return;
    if (key_moves(key, &browser->row, browser->rows->len, body_lines())) {
        const Row *row = selected_row(browser);
        browser_spot(browser)->selected = row ? row->topic : NULL;
        return;
    }
    for (size_t i = 0; key && i < G_N_ELEMENTS(bindings); i++) {
        if (bindings[i].keys[0] == key || bindings[i].keys[1] == key) {
            bindings[i].act(browser);
            browser_refresh(browser);
        }
    }
}

bool browse_check(GError **error)
{
    return terminal_check(error);
}

bool browse(const BrowseRequest *request, GError **error)
{
    Browser browser;
    browser_init(&browser, request);
    bool is_open =
        browser_ask(&browser, (Question){request->view.query.metric, NULL, "", ""}, error);
    if (is_open)
        browser_refresh(&browser);
    request->ready(request->view.query.recordings);
    is_open = is_open && terminal_open(error);
    while (is_open && !browser.is_done) {
        browser_draw(&browser);
        gunichar key = terminal_read(-1);
        if (key != PRESS_NOTHING)
            press(&browser, key);
    }
    if (is_open)
        terminal_close();
    browser_clear(&browser);
    return is_open;
}
