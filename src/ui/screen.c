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

char *screen_fit(const Screen *screen, const char *text, size_t width)
{
    return name_fit(text, width, screen_cut_mark(screen));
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
        const char *end = text_end_within(line, width);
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
