/* Terminal width, colour, and the measuring and cutting of text. */
#include "ui/screen.h"

#include "util/printable.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MIN_WIDTH = 20, MAX_WIDTH = 10000, USUAL_WIDTH = 80 };

Screen screen_for(FILE *out)
{
    bool is_terminal = isatty(fileno(out));
    struct winsize size = {0};
    ioctl(fileno(out), TIOCGWINSZ, &size);
    guint64 width = size.ws_col;
    const char *columns = g_getenv("COLUMNS");
    if (!width && columns)
        g_ascii_string_to_unsigned(columns, 10, 1, MAX_WIDTH, &width, NULL);
    if (!width && is_terminal)
        width = USUAL_WIDTH;
    const char *no_color = g_getenv("NO_COLOR");
    return (Screen){
        .out = out,
        .width = width ? MAX(width, MIN_WIDTH) : 0,
        .has_color =
            is_terminal && !(no_color && *no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
        .has_unicode = g_get_charset(NULL),
    };
}

void screen_put(const Screen *screen, Style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_BAR] = "36", [STYLE_WARNING] = "33"};
    if (screen->has_color && style != STYLE_PLAIN && *text)
        fprintf(screen->out, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, screen->out);
}

static size_t character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    if (character < 0x80)
        return 1;
    return g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* Returns the end of the longest start of `text` that fits. */
static const char *end_within(const char *text, size_t width)
{
    for (; *text && character_width(text) <= width; text = g_utf8_next_char(text))
        width -= character_width(text);
    return text;
}

/* Most of a C++ or Rust name is its template arguments, and the telling part comes after them. */
static char *without_template_arguments(const char *text, const char *mark)
{
    g_autofree char *replacement = g_strconcat("<", mark, ">", NULL);
    g_autoptr(GRegex) arguments =
        g_regex_new("(?<=\\w)(?<!operator)(<(?:[^<>]++|(?1))++>)", 0, 0, NULL);
    char *brief = g_regex_replace_literal(arguments, text, -1, 0, replacement, 0, NULL);
    return brief ? brief : g_strdup(text);
}

char *screen_fit(const Screen *screen, const char *text, size_t width)
{
    if (!*end_within(text, width))
        return g_strdup(text);
    const char *mark = screen->has_unicode ? "…" : "~";
    g_autofree char *brief =
        strchr(text, '>') ? without_template_arguments(text, mark) : g_strdup(text);
    if (!*end_within(brief, width))
        return g_steal_pointer(&brief);
    return g_strdup_printf("%.*s%s", (int)(end_within(brief, MAX(width, 1) - 1) - brief), brief,
                           mark);
}

char *screen_bar(const Screen *screen, double share, int cells)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    GString *bar = g_string_new(NULL);
    long left = (long)ceil(CLAMP(share, 0, 1) * cells * 8);
    for (; left > 0; left -= 8)
        g_string_append(bar, screen->has_unicode ? eighths[MIN(left, 8)] : left >= 4 ? "#" : ".");
    return g_string_free(bar, false);
}

void screen_line(const Screen *screen, Style style, const char *text)
{
    g_autofree char *safe = printable(text);
    g_autofree char *fitted = screen_fit(screen, safe, screen->width ? screen->width : SIZE_MAX);
    screen_put(screen, style, fitted);
    fputc('\n', screen->out);
}

void screen_paragraph(const Screen *screen, Style style, const char *label, const char *text)
{
    g_autofree char *safe = printable(text);
    size_t indent = text_width(label);
    size_t width = screen->width > indent + 2 ? screen->width - indent : SIZE_MAX;
    screen_put(screen, style, label);
    for (const char *line = safe;;) {
        const char *end = end_within(line, width);
        const char *space = *end ? memrchr(line, ' ', (size_t)(end - line) + 1) : NULL;
        end = space && space > line ? space : end;
        fprintf(screen->out, "%.*s\n", (int)(end - line), line);
        line = end + strspn(end, " ");
        if (!*line)
            return;
        fprintf(screen->out, "%*s", (int)indent, "");
    }
}

void screen_warnings(const Screen *screen, const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        screen_paragraph(screen, STYLE_WARNING, "warning: ", warnings->pdata[i]);
}
