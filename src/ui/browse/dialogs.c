/* A menu, a pager and a prompt. */
#include "ui/browse/dialogs.h"

#include <stdlib.h>

enum { FRAME_LINES = 2, MAX_NAME_CELLS = 40, SIDE_STEP = 16, MAX_PROMPT_BYTES = 4096 };

static bool is_leaving(gunichar key)
{
    return key == PRESS_ESCAPE || key == PRESS_BACKSPACE || key == 'q' || key == PRESS_HANG_UP;
}

/* Returns how many lines lie between the title and the hint. */
static int draw_frame(const char *title, const char *hint)
{
    terminal_clear();
    terminal_fill(0, 0, terminal_width(), INK_REVERSE, title);
    terminal_put(terminal_height() - 1, 0, terminal_width(), INK_DIM, hint);
    return terminal_height() - FRAME_LINES;
}

int dialog_choose(const char *title, const GArray *choices, guint first)
{
    int name_cells = 0;
    for (guint i = 0; i < choices->len; i++)
        name_cells = MAX(name_cells, (int)strlen(g_array_index(choices, Choice, i).name));
    guint top = 0;
    for (guint at = first;;) {
        int room = draw_frame(title, "Enter picks  Esc goes back");
        int cells = MIN(name_cells, MAX(MAX_NAME_CELLS, terminal_width() / 2));
        top = scroll_to(top, at, choices->len, room);
        for (guint i = top; i < choices->len && (int)(i - top) < room; i++) {
            const Choice *choice = &g_array_index(choices, Choice, i);
            int y = 1 + (int)(i - top);
            terminal_fill(y, 0, terminal_width(), i == at ? INK_REVERSE : INK_PLAIN,
                          i == at ? ">" : "");
            terminal_put(y, 2, cells, i == at ? INK_REVERSE : INK_PLAIN, choice->name);
            terminal_put(y, cells + 4, terminal_width(), i == at ? INK_REVERSE : INK_DIM,
                         choice->doc);
        }
        gunichar key = terminal_read(-1);
        if (key == PRESS_ENTER && choices->len)
            return (int)at;
        if (!key_moves(key, &at, choices->len, room) && is_leaving(key))
            return -1;
    }
}

static char **print_page(PagePrinter *print, const void *context)
{
    char *text = NULL;
    size_t size = 0;
    Screen screen = terminal_screen();
    screen.has_color = false;
    screen.out = open_memstream(&text, &size);
    g_assert(screen.out);
    print(&screen, context);
    fclose(screen.out);
    g_autofree char *valid = g_utf8_make_valid(g_strchomp(text), -1);
    free(text);
    return g_strsplit(valid, "\n", -1);
}

static const char *skip_characters(const char *text, int count)
{
    for (; *text && count > 0; count--)
        text = g_utf8_next_char(text);
    return text;
}

void dialog_page(const char *title, PagePrinter *print, const void *context)
{
    g_auto(GStrv) lines = NULL;
    int printed_width = 0;
    int left = 0;
    for (guint top = 0;;) {
        if (!lines || printed_width != terminal_width()) {
            g_strfreev(lines);
            lines = print_page(print, context);
            printed_width = terminal_width();
        }
        guint count = g_strv_length(lines);
        guint shown = (guint)MAX(terminal_height() - FRAME_LINES, 1);
        guint tops = count - MIN(count, shown) + 1;
        top = MIN(top, tops - 1);
        g_autofree char *hint =
            g_strdup_printf("Lines %u to %u of %u  Arrows scroll  Esc goes back", top + 1,
                            MIN(top + shown, count), count);
        int room = draw_frame(title, hint);
        bool has_more_to_right = false;
        for (guint i = top; i < count && (int)(i - top) < room; i++) {
            const char *text = skip_characters(lines[i], left);
            terminal_put(1 + (int)(i - top), 0, terminal_width(), INK_PLAIN, text);
            has_more_to_right |= text_width(text) > (size_t)terminal_width();
        }
        gunichar key = terminal_read(-1);
        if (is_leaving(key))
            return;
        key_moves(key == ' ' ? PRESS_PAGE_DOWN : key, &top, tops, room);
        if ((key == PRESS_RIGHT || key == 'l') && has_more_to_right)
            left += SIDE_STEP;
        else if ((key == PRESS_LEFT || key == 'h') && left)
            left -= SIDE_STEP;
    }
}

/* Returns the new place of the cursor, in bytes. */
static size_t edit(GString *line, size_t at, gunichar key)
{
    size_t before = at ? (size_t)(g_utf8_prev_char(line->str + at) - line->str) : 0;
    size_t after = at < line->len ? (size_t)(g_utf8_next_char(line->str + at) - line->str) : at;
    switch (key) {
    case PRESS_LEFT:
        return before;
    case PRESS_RIGHT:
        return after;
    case PRESS_HOME:
        return 0;
    case PRESS_END:
        return line->len;
    case PRESS_BACKSPACE:
    case PRESS_KILL_LINE:
        before = key == PRESS_BACKSPACE ? before : 0;
        g_string_erase(line, (gssize)before, (gssize)(at - before));
        return before;
    case PRESS_DELETE:
        g_string_erase(line, (gssize)at, (gssize)(after - at));
        return at;
    default:
        if (key >= PRESS_UP || !g_unichar_isprint(key) || line->len >= MAX_PROMPT_BYTES)
            return at;
        g_string_insert_unichar(line, (gssize)at, key);
        return (size_t)(g_utf8_next_char(line->str + at) - line->str);
    }
}

/* Returns the cursor's column. The line slides to the left to keep that in sight. */
static int draw_prompt(const char *label, const GString *line, size_t at)
{
    int y = terminal_height() - 1;
    terminal_fill(y, 0, terminal_width(), INK_PLAIN, "");
    int x = terminal_put(y, 0, terminal_width() / 2, INK_BOLD, label);
    g_autofree char *head = g_strndup(line->str, at);
    const char *shown = head;
    int cells = (int)text_width(head);
    for (; *shown && x + cells + 2 > terminal_width(); shown = g_utf8_next_char(shown))
        cells -= g_unichar_iswide(g_utf8_get_char(shown)) ? 2 : 1;
    terminal_put(y, x, terminal_width(), INK_PLAIN, line->str + (shown - head));
    return x + cells;
}

char *dialog_prompt(const char *label, const char *text, void (*draw)(void *context), void *context)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autoptr(GString) line = g_string_new(valid);
    for (size_t at = line->len;;) {
        draw(context);
        gunichar key = terminal_read(draw_prompt(label, line, at));
        if (key == PRESS_ENTER)
            return g_strdup(g_strstrip(line->str));
        if (key == PRESS_ESCAPE || key == PRESS_HANG_UP)
            return NULL;
        at = edit(line, at, key);
    }
}
