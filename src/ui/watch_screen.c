/* Lays a window out with the tables that reports use, and paints it over the last one. */
#include "ui/watch_screen.h"

#include "ui/text_table.h"
#include "ui/watch_lines.h"
#include "util/printable.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ENTER_SCREEN "\033[?1049h\033[?25l"
#define LEAVE_SCREEN "\033[?25h\033[?1049l"

enum { USUAL_HEIGHT = 24, TREND_CELLS = 30, OUTPUT_LINES = 3, ESCAPE_WAIT_MS = 50 };

void watch_screen_init(WatchScreen *screen)
{
    *screen =
        (WatchScreen){open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY),
                      .windows = g_ptr_array_new_with_free_func((GDestroyNotify)watch_window_free)};
    if (screen->key_fd < 0 && isatty(STDIN_FILENO))
        screen->key_fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

void watch_screen_clear(WatchScreen *screen)
{
    watch_screen_release(screen);
    if (screen->key_fd >= 0)
        close(screen->key_fd);
    g_ptr_array_unref(screen->windows);
}

void watch_screen_take(WatchScreen *screen)
{
    if (tcgetattr(screen->key_fd, &screen->saved_modes) == 0) {
        struct termios modes = screen->saved_modes;
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 1;
        modes.c_cc[VTIME] = 0;
        tcsetattr(screen->key_fd, TCSANOW, &modes);
    }
    fputs(ENTER_SCREEN, stdout);
    screen->is_taken = true;
}

void watch_screen_release(WatchScreen *screen)
{
    if (!screen->is_taken)
        return;
    tcsetattr(screen->key_fd, TCSANOW, &screen->saved_modes);
    fputs(LEAVE_SCREEN, stdout);
    fflush(stdout);
    screen->is_taken = false;
}

void watch_screen_add(WatchScreen *screen, WatchWindow *window)
{
    GPtrArray *windows = screen->windows;
    if (windows->len == MAX_KEPT_WINDOWS) {
        /* The oldest goes, unless it is the one that is frozen. */
        g_ptr_array_remove_index(windows, screen->shown == 0);
        screen->shown -= screen->shown > 0;
    }
    g_ptr_array_add(windows, window);
    if (!screen->is_frozen)
        screen->shown = windows->len - 1;
}

static double value_at(const WatchScreen *screen, guint window, guint series)
{
    const GArray *values = ((const WatchWindow *)screen->windows->pdata[window])->values;
    return g_array_index(values, WatchedValue, series).value;
}

/* The series in the windows up to the one that is shown, scaled from 0 to its greatest. */
static char *draw_trend(const WatchScreen *screen, guint series, bool has_unicode)
{
    static const char *const marks[2][8] = {{"_", ".", ".", "-", "-", "=", "=", "#"},
                                            {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    guint first = screen->shown + 1 - MIN(screen->shown + 1, TREND_CELLS);
    double least = 0;
    double most = 0;
    for (guint i = first; i <= screen->shown; i++) {
        least = fmin(least, value_at(screen, i, series));
        most = fmax(most, value_at(screen, i, series));
    }
    GString *text = g_string_new(NULL);
    for (guint i = first; i <= screen->shown; i++) {
        double level = (value_at(screen, i, series) - least) / (most > least ? most - least : 1);
        g_string_append(text, isnan(level) ? " " : marks[has_unicode][lround(level * 7)]);
    }
    return g_string_free(text, false);
}

static void print_series(const Screen *page, const WatchScreen *screen, const GArray *values)
{
    static const ResultColumn columns[] = {
        {"series", CELL_TEXT}, {"value", CELL_TEXT}, {"trend", CELL_TEXT}};
    g_autoptr(Result) table = result_new(WITH_COUNT(columns));
    for (guint i = 0; i < values->len; i++) {
        const WatchedValue *value = &g_array_index(values, WatchedValue, i);
        g_autofree char *figure = watch_value_text(value);
        g_autofree char *trend = draw_trend(screen, i, page->has_unicode);
        result_add_row(
            table, (Cell[]){cell_text(value->series->name), cell_text(figure), cell_text(trend)});
    }
    fputc('\n', page->out);
    text_table_print(page, table);
}

static void print_window(const Screen *page, const WatchScreen *screen, const WatchCaption *caption)
{
    screen_line(page, STYLE_BOLD, caption->subject);
    if (!screen->windows->len) {
        screen_line(page, STYLE_DIM, "No window is complete yet.");
        return;
    }
    const WatchWindow *window = screen->windows->pdata[screen->shown];
    g_autofree char *headline = watch_headline(window);
    screen_line(page, STYLE_PLAIN, headline);
    if (window->values->len)
        print_series(page, screen, window->values);
    const Result *tables[] = {window->streams, window->functions};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!result_row_count(tables[i]))
            continue;
        fputc('\n', page->out);
        text_table_print(page, tables[i]);
    }
}

static void print_footer(const Screen *page, const WatchScreen *screen, const WatchCaption *caption)
{
    g_auto(GStrv) lines = g_strsplit(caption->output ? caption->output : "", "\n", -1);
    guint count = g_strv_length(lines);
    count -= count && !*lines[count - 1];
    for (guint i = count - MIN(count, OUTPUT_LINES); i < count; i++)
        screen_line(page, STYLE_DIM, lines[i]);
    if (caption->warning)
        screen_line(page, STYLE_WARNING, caption->warning);
    g_autofree char *keys = g_strdup_printf("[%s]  space %s  left/right step  e end  q quit",
                                            screen->is_frozen ? "frozen" : caption->state,
                                            screen->is_frozen ? "resume" : "freeze");
    screen_line(page, STYLE_BOLD, keys);
}

typedef void PartPrinter(const Screen *, const WatchScreen *, const WatchCaption *);

/* The last of the lines is empty. */
static GStrv lay_out(PartPrinter *print, const WatchScreen *screen, const WatchCaption *caption)
{
    g_autofree char *text = NULL;
    size_t size;
    Screen page = screen_for(stdout);
    page.out = open_memstream(&text, &size);
    g_assert(page.out);
    print(&page, screen, caption);
    fclose(page.out);
    return g_strsplit(text, "\n", -1);
}

void watch_screen_draw(const WatchScreen *screen, const WatchCaption *caption)
{
    if (!screen->is_taken) {
        Screen page = screen_for(stdout);
        print_window(&page, screen, caption);
        return;
    }
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    guint height = size.ws_row ? size.ws_row : USUAL_HEIGHT;
    g_auto(GStrv) body = lay_out(print_window, screen, caption);
    g_auto(GStrv) footer = lay_out(print_footer, screen, caption);
    guint body_count = g_strv_length(body) - 1;
    guint footer_count = g_strv_length(footer) - 1;
    for (guint line = 0; line < height; line++) {
        guint left = height - line;
        const char *text = left <= footer_count ? footer[footer_count - left]
                           : line < body_count  ? body[line]
                                                : "";
        printf("\033[%u;1H\033[K%s", line + 1, text);
    }
    fflush(stdout);
}

static char read_byte(WatchScreen *screen, int wait_ms)
{
    char byte = 0;
    if (poll(&(struct pollfd){screen->key_fd, POLLIN}, 1, wait_ms) > 0 &&
        read(screen->key_fd, &byte, 1) <= 0)
        return 'q';
    return byte;
}

static WatchKey decode_key(WatchScreen *screen)
{
    static const WatchKey plain[128] = {
        [' '] = WATCH_KEY_FREEZE,  ['f'] = WATCH_KEY_FREEZE, ['h'] = WATCH_KEY_BACK,
        ['l'] = WATCH_KEY_FORWARD, ['e'] = WATCH_KEY_END,    ['q'] = WATCH_KEY_QUIT};
    static const WatchKey escaped[128] = {
        ['D'] = WATCH_KEY_BACK, ['C'] = WATCH_KEY_FORWARD, ['F'] = WATCH_KEY_END};
    char byte = read_byte(screen, 0);
    if (byte != '\033')
        return byte > 0 ? plain[(int)g_ascii_tolower(byte)] : WATCH_KEY_NONE;
    do
        byte = read_byte(screen, ESCAPE_WAIT_MS);
    while (byte == '[' || byte == 'O' || byte == ';' || g_ascii_isdigit(byte));
    return byte > 0 ? escaped[(int)byte] : WATCH_KEY_NONE;
}

WatchKey watch_screen_read_key(WatchScreen *screen)
{
    WatchKey key = decode_key(screen);
    guint last = MAX(screen->windows->len, 1) - 1;
    if (key == WATCH_KEY_FREEZE)
        screen->is_frozen = !screen->is_frozen;
    else if (key == WATCH_KEY_BACK || key == WATCH_KEY_FORWARD)
        screen->is_frozen = true;
    if (key == WATCH_KEY_BACK)
        screen->shown -= screen->shown > 0;
    else if (key == WATCH_KEY_FORWARD)
        screen->shown = MIN(screen->shown + 1, last);
    else if (key == WATCH_KEY_END || !screen->is_frozen)
        screen->shown = last;
    return key;
}
