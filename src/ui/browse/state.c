/* The browser's question, its place in each outline, and how each topic is shown. */
#include "ui/browse/browser.h"

const char *const panel_names[] = {[PANEL_DRILL] = "drill",
                                   [PANEL_TREE] = "tree",
                                   [PANEL_CALLERS] = "callers",
                                   [PANEL_FLAME] = "flame"};

static Outline *(*const outline_makers[])(const ViewRequest *) = {
    [PANEL_DRILL] = outline_of_drill,
    [PANEL_TREE] = outline_of_calls,
    [PANEL_CALLERS] = outline_of_callers,
};

static void free_mark(void *pointer)
{
    Mark *mark = pointer;
    g_strfreev(mark->path);
    g_free(mark->name);
    g_free(mark->place);
    g_free(mark);
}

void browser_init(Browser *browser, const BrowseRequest *given)
{
    *browser = (Browser){
        .given = given,
        .request = given->view,
        .text = g_string_chunk_new(256),
        .flipped = g_hash_table_new(NULL, NULL),
        .looks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .marks = g_ptr_array_new_with_free_func(free_mark),
        .marked = g_hash_table_new(NULL, NULL),
        .search = "",
        .rows = g_array_new(false, false, sizeof(Row)),
    };
    browser->request.query.recordings = NULL;
    browser->request.query.filter = NULL;
}

static void clear_query(Query *query)
{
    g_clear_pointer(&query->recordings, g_ptr_array_unref);
    g_clear_pointer(&query->filter, filter_free);
}

static void forget_paths(Spot *spot)
{
    g_clear_pointer(&spot->current_path, g_strfreev);
    g_clear_pointer(&spot->selected_path, g_strfreev);
}

static void drop_outlines(Browser *browser)
{
    for (Spot *spot = browser->spots; spot < browser->spots + PANEL_FLAME; spot++) {
        if (!spot->outline)
            continue;
        if (spot->current != spot->stand_in) {
            forget_paths(spot);
            spot->current_path = topic_path(spot->current);
            spot->selected_path = topic_path(spot->selected ? spot->selected : spot->current);
        }
        g_clear_pointer(&spot->outline, outline_free);
    }
    g_hash_table_remove_all(browser->flipped);
}

void browser_clear(Browser *browser)
{
    drop_outlines(browser);
    for (Panel panel = 0; panel < PANEL_FLAME; panel++)
        forget_paths(&browser->spots[panel]);
    clear_query(&browser->request.query);
    g_string_chunk_free(browser->text);
    g_hash_table_unref(browser->flipped);
    g_hash_table_unref(browser->looks);
    g_ptr_array_unref(browser->marks);
    g_hash_table_unref(browser->marked);
    g_array_unref(browser->rows);
    g_free(browser->message);
}

static void take_outline(Browser *browser, Outline *outline)
{
    Spot *spot = browser_spot(browser);
    *spot = (Spot){outline, outline_skip(outline, outline->start),
                   .current_path = spot->current_path, .selected_path = spot->selected_path};
    if (!spot->current_path)
        return;
    bool is_reached;
    spot->selected = outline_follow(outline, spot->selected_path, &is_reached);
    spot->current = outline_follow(outline, spot->current_path, &is_reached);
    /* What was a list under one question may be a leaf under another. */
    if (!outline_children(outline, spot->current)->len) {
        browser_reveal(browser, spot->current);
        is_reached = false;
    }
    spot->stand_in = is_reached ? NULL : spot->current;
}

static bool make_query(const BrowseRequest *given, Question question, Query *query, GError **error)
{
    query->metric = question.metric;
    query->recordings = g_ptr_array_new();
    if (question.only)
        g_ptr_array_add(query->recordings, question.only);
    else
        g_ptr_array_extend(query->recordings, given->view.query.recordings, NULL, NULL);
    query->filter = filter_copy(given->view.query.filter);
    return (!*question.where || filter_add(query->filter, "the filter", question.where, error)) &&
           (!*question.range || filter_add_time(query->filter, question.range, error)) &&
           query_check(query, error);
}

bool browser_ask(Browser *browser, Question question, GError **error)
{
    question.where = g_string_chunk_insert_const(browser->text, question.where);
    question.range = g_string_chunk_insert_const(browser->text, question.range);
    Query *query = &browser->request.query;
    Query earlier = *query;
    Outline *outline = make_query(browser->given, question, query, error)
                           ? outline_makers[outline_panel(browser->panel)](&browser->request)
                           : NULL;
    if (!outline || !query_succeeded(query, error)) {
        g_clear_pointer(&outline, outline_free);
        clear_query(query);
        *query = earlier;
        return false;
    }
    drop_outlines(browser);
    clear_query(&earlier);
    browser->question = question;
    take_outline(browser, outline);
    return true;
}

void browser_show_panel(Browser *browser, Panel panel)
{
    if (!browser->spots[outline_panel(panel)].outline)
        draw_busy();
    browser->panel = panel;
    browser->top = 0;
    if (!browser_spot(browser)->outline)
        take_outline(browser, outline_makers[outline_panel(panel)](&browser->request));
}

void browser_reveal(Browser *browser, Topic *topic)
{
    Spot *spot = browser_spot(browser);
    /* A topic that is skipped is shown as the nearest above it that is not. */
    while (topic->parent && outline_skip(spot->outline, topic->parent) != topic->parent)
        topic = topic->parent;
    spot->current = topic->parent ? topic->parent : outline_skip(spot->outline, topic);
    spot->selected = topic;
}

static char *look_key(Browser *browser)
{
    g_auto(GStrv) path = topic_path(browser_spot(browser)->current);
    g_autofree char *joined = g_strjoinv("\n", path);
    return g_strconcat(panel_names[outline_panel(browser->panel)], "\n", joined, NULL);
}

Look browser_look(Browser *browser)
{
    g_autofree char *key = look_key(browser);
    const Look *own = g_hash_table_lookup(browser->looks, key);
    return own ? *own : browser->usual_look;
}

void browser_set_look(Browser *browser, Look look)
{
    g_hash_table_insert(browser->looks, look_key(browser), g_memdup2(&look, sizeof look));
}

void browser_say(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(browser->message);
    browser->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}
