/* Lays out the open part of an outline as rows. */
#include "base/search.h"
#include "ui/browse/browser.h"

/* In a tree of calls, a branch with this share of the current topic starts open. */
#define OPEN_SHARE 0.1

static int compare_names(const void *left_pointer, const void *right_pointer)
{
    const Topic *left = *(const Topic *const *)left_pointer;
    const Topic *right = *(const Topic *const *)right_pointer;
    int order = compare_u64(left->order, right->order);
    return order ? order : strcmp(left->name, right->name);
}

GPtrArray *sorted_children(Outline *outline, Topic *topic, Look look)
{
    GPtrArray *children = g_ptr_array_new();
    g_ptr_array_extend(children, (GPtrArray *)outline_children(outline, topic), NULL, NULL);
    if (children->len && (look.sorts_by_name || ((Topic *)children->pdata[0])->keeps_order))
        g_ptr_array_sort(children, compare_names);
    return children;
}

static bool is_gathered(const Spot *spot, const Topic *topic, Look look)
{
    return 100.0 * (double)topic->weight < look.gather_percent * (double)topic->parent->weight &&
           topic != spot->selected;
}

/* Pushes the rows under `parent`, so that the first comes off first. */
static void push_rows(GArray *pending, const Spot *spot, Look look, const Row *parent)
{
    Topic *above = parent->depth < 0 ? parent->topic : outline_skip(spot->outline, parent->topic);
    g_autoptr(GPtrArray) children = sorted_children(spot->outline, above, look);
    /* A sole callee stands straight under its caller, or a deep stack would run off the screen. */
    Row row = {.above = above,
               .depth = parent->depth + 1,
               .indent = parent->indent + (children->len > 1 && parent->depth >= 0)};
    Row rest = row;
    for (guint i = 0; i < children->len; i++) {
        const Topic *child = children->pdata[i];
        rest.gathered_count += is_gathered(spot, child, look);
        rest.weight += is_gathered(spot, child, look) ? child->weight : 0;
    }
    bool gathers = rest.gathered_count > 1;
    if (gathers)
        g_array_append_val(pending, rest);
    for (guint i = children->len; i-- > 0;) {
        row.topic = children->pdata[i];
        row.weight = row.topic->weight;
        if (!gathers || !is_gathered(spot, row.topic, look))
            g_array_append_val(pending, row);
    }
}

static bool starts_open(const Browser *browser, const Spot *spot, const Topic *topic)
{
    bool is_tree = outline_panel(browser->panel) == PANEL_TREE ||
                   (browser->panel == PANEL_CALLERS && spot->current->parent);
    return is_tree && (double)topic->weight >= OPEN_SHARE * (double)spot->current->weight;
}

GArray *list_rows(Browser *browser, bool opens_all, guint most)
{
    Spot *spot = browser_spot(browser);
    Look look = browser_look(browser);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Row));
    push_rows(pending, spot, look, &(Row){spot->current, .depth = -1});
    while (pending->len) {
        Row row = g_array_index(pending, Row, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        /* Looking under a line would mean disassembling it, so that is taken on trust. */
        row.can_open = row.topic && (spot->outline->skips_sole_children
                                         ? !row.topic->keeps_order
                                         : outline_children(spot->outline, row.topic)->len > 0);
        row.is_open =
            row.can_open && (opens_all || starts_open(browser, spot, row.topic) !=
                                              g_hash_table_contains(browser->flipped, row.topic));
        if (rows->len == most)
            return NULL;
        g_array_append_val(rows, row);
        if (row.is_open)
            push_rows(pending, spot, look, &row);
    }
    return g_steal_pointer(&rows);
}

static void find_marked(Browser *browser)
{
    g_hash_table_remove_all(browser->marked);
    for (guint i = 0; i < browser->marks->len; i++) {
        const Mark *mark = browser->marks->pdata[i];
        if (outline_panel(mark->panel) != outline_panel(browser->panel))
            continue;
        bool is_reached;
        Topic *topic = outline_follow(browser_spot(browser)->outline, mark->path, &is_reached);
        if (is_reached)
            g_hash_table_insert(browser->marked, topic, (void *)mark);
    }
}

/* Returns the row of the topic or of the nearest above it that has one, or else 0. */
static guint row_of(const GArray *rows, const Topic *topic)
{
    g_autoptr(GHashTable) line = g_hash_table_new(NULL, NULL);
    for (; topic; topic = topic->parent)
        g_hash_table_add(line, (void *)topic);
    for (guint i = rows->len; i-- > 0;)
        if (g_hash_table_contains(line, g_array_index(rows, Row, i).topic))
            return i;
    return 0;
}

void browser_refresh(Browser *browser)
{
    Spot *spot = browser_spot(browser);
    find_marked(browser);
    g_array_unref(browser->rows);
    browser->rows = list_rows(browser, false, G_MAXUINT);
    g_autoptr(GPtrArray) warnings = outline_warnings(spot->outline, &browser->request.query);
    browser->warning_count = warnings->len;
    if (browser->panel == PANEL_FLAME)
        return;
    browser->row = row_of(browser->rows, spot->selected);
    spot->selected =
        browser->rows->len ? g_array_index(browser->rows, Row, browser->row).topic : NULL;
}

char *row_name(const Row *row)
{
    return row->topic ? g_strdup(row->topic->name)
                      : g_strdup_printf("[%u others]", row->gathered_count);
}
