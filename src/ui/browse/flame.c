/* The call tree as a flame graph that hangs from the top, a line for each depth. */
#include "ui/browse/browser.h"

#include <math.h>

/* The flame graph has no line of headings. */
enum { FIRST_LINE = HEAD_LINES - 1 };

typedef struct FlameBox {
    Topic *topic;
    guint depth;
    double start; /* in cells, so that rounding does not add up */
    int x;
    int cells;
} FlameBox;

static guint depth_of(const Spot *spot, const Topic *topic)
{
    guint depth = 0;
    for (; topic && topic != spot->current; topic = topic->parent)
        depth++;
    return topic ? depth : 0;
}

/* Returns the boxes that are a cell wide or more, line by line and from left to right, down to a
 * screenful below the selected one. */
static GArray *lay_out(Browser *browser)
{
    const Spot *spot = browser_spot(browser);
    Look look = browser_look(browser);
    guint last_depth = depth_of(spot, spot->selected) + (guint)terminal_height();
    double cells_per_weight = terminal_width() / (double)MAX(spot->current->weight, 1);
    GArray *boxes = g_array_new(false, false, sizeof(FlameBox));
    g_array_append_vals(boxes, &(FlameBox){spot->current, .cells = terminal_width()}, 1);
    for (guint i = 0; i < boxes->len && g_array_index(boxes, FlameBox, i).depth < last_depth; i++) {
        FlameBox parent = g_array_index(boxes, FlameBox, i);
        g_autoptr(GPtrArray) children = sorted_children(spot->outline, parent.topic, look);
        double start = parent.start;
        for (guint j = 0; j < children->len; j++) {
            FlameBox box = {children->pdata[j], parent.depth + 1, start, (int)lround(start)};
            start += (double)box.topic->weight * cells_per_weight;
            box.cells = (int)lround(start) - box.x;
            if (box.cells > 0)
                g_array_append_val(boxes, box);
        }
    }
    return boxes;
}

/* Selects the nearest topic above the selected one that has a box, and returns its index. */
static guint select_box(Spot *spot, const GArray *boxes)
{
    guint index = 0;
    for (const Topic *topic = spot->selected; topic && !index; topic = topic->parent)
        for (guint i = boxes->len; i-- > 1 && !index;)
            index = g_array_index(boxes, FlameBox, i).topic == topic ? i : 0;
    spot->selected = g_array_index(boxes, FlameBox, index).topic;
    return index;
}

void flame_draw(Browser *browser)
{
    g_autoptr(GArray) boxes = lay_out(browser);
    guint selected = select_box(browser_spot(browser), boxes);
    int room = body_lines() + 1;
    guint depth_count = g_array_index(boxes, FlameBox, boxes->len - 1).depth + 1;
    guint depth = g_array_index(boxes, FlameBox, selected).depth;
    /* What the selected function calls stays in sight too. */
    browser->top = scroll_to(browser->top, MIN(depth + (guint)MAX(room, 0) / 3, depth_count - 1),
                             depth_count, room);
    browser->top = MIN(browser->top, depth);
    const char *edge = terminal_screen().has_unicode ? "▏" : "|";
    for (guint i = 0; i < boxes->len; i++) {
        const FlameBox *box = &g_array_index(boxes, FlameBox, i);
        if (box->depth < browser->top || (int)(box->depth - browser->top) >= room)
            continue;
        Ink ink = i == selected ? INK_REVERSE
                  : browser_matches(browser, box->topic)
                      ? INK_MATCH
                      : INK_FLAME + g_str_hash(box->topic->name) % FLAME_INKS;
        bool is_marked = g_hash_table_contains(browser->marked, box->topic);
        int y = FIRST_LINE + (int)(box->depth - browser->top);
        terminal_put(y, box->x, 1, ink, i == selected ? ">" : is_marked ? "*" : edge);
        terminal_fill(y, box->x + 1, box->cells - 1, ink, box->cells > 2 ? box->topic->name : "");
        /* With no colour, nothing else tells where a box ends. */
        int end = box->x + 1 + (int)strlen(box->topic->name);
        for (int x = end + 1; !terminal_screen().has_color && x < box->x + box->cells; x++)
            terminal_put(y, x, 1, ink, "_");
    }
}

static Topic *widest_child(const GArray *boxes, Topic *topic)
{
    Topic *widest = NULL;
    for (guint i = 1; i < boxes->len; i++) {
        Topic *other = g_array_index(boxes, FlameBox, i).topic;
        if (other->parent == topic && (!widest || other->weight > widest->weight))
            widest = other;
    }
    return widest ? widest : topic;
}

bool flame_move(Browser *browser, gunichar key)
{
    Spot *spot = browser_spot(browser);
    g_autoptr(GArray) boxes = lay_out(browser);
    guint index = select_box(spot, boxes);
    guint depth = g_array_index(boxes, FlameBox, index).depth;
    guint wanted = depth;
    if (key_moves(key, &wanted, depth + (guint)terminal_height(), body_lines())) {
        for (; depth > wanted; depth--)
            spot->selected = spot->selected->parent;
        for (; depth < wanted; depth++)
            spot->selected = widest_child(boxes, spot->selected);
        return true;
    }
    bool is_left = key == PRESS_LEFT || key == 'h';
    if (!is_left && key != PRESS_RIGHT && key != 'l')
        return false;
    guint next = is_left ? index - 1 : index + 1;
    if (next < boxes->len && g_array_index(boxes, FlameBox, next).depth == depth)
        spot->selected = g_array_index(boxes, FlameBox, next).topic;
    return true;
}
