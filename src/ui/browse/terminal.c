/* Starts and stops ncurses, draws safe text, and names keys. */
#include "ui/browse/terminal.h"

#include "util/failure.h"
#include "util/printable.h"

#include <curses.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 50, MAX_FAILED_READS = 1000 };

static SCREEN *session;
static Screen screen;
static attr_t inks[INK_FLAME + FLAME_INKS];

/* All that a signal handler needs, since it may not call ncurses. */
static struct termios found_modes;
static char farewell[256];
static size_t farewell_bytes;

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGTRAP, SIGSEGV,
                                    SIGBUS, SIGFPE, SIGILL,  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

static struct sigaction earlier_actions[G_N_ELEMENTS(fatal_signals)];

static void release_fatal_signals(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &earlier_actions[i], NULL);
}

static void restore_and_die(int number)
{
    G_GNUC_UNUSED ssize_t written = write(STDOUT_FILENO, farewell, farewell_bytes);
    tcsetattr(STDIN_FILENO, TCSANOW, &found_modes);
    release_fatal_signals();
    raise(number);
}

static void catch_fatal_signals(void)
{
    const struct sigaction action = {.sa_handler = restore_and_die, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], NULL, &earlier_actions[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        if (earlier_actions[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
}

static int add_to_farewell(int byte)
{
    if (farewell_bytes < sizeof farewell)
        farewell[farewell_bytes++] = (char)byte;
    return byte;
}

static void choose_inks(void)
{
    static const attr_t plain[] = {[INK_BOLD] = A_BOLD,
                                   [INK_DIM] = A_DIM,
                                   [INK_WARNING] = A_BOLD,
                                   [INK_REVERSE] = A_REVERSE,
                                   [INK_MATCH] = A_BOLD | A_UNDERLINE};
    memcpy(inks, plain, sizeof plain);
    screen.has_color =
        screen.has_color && has_colors() && start_color() == OK && use_default_colors() == OK;
    if (!screen.has_color)
        return;
    static const short warm[FLAME_INKS] = {208, 214, 216, 222};
    init_pair(INK_BAR, COLOR_CYAN, -1);
    init_pair(INK_WARNING, COLOR_YELLOW, -1);
    init_pair(INK_MATCH, COLOR_BLACK, COLOR_CYAN);
    for (int i = 0; i < FLAME_INKS; i++)
        init_pair((short)(INK_FLAME + i), COLOR_BLACK,
                  (short)(COLORS >= 256 ? warm[i] : COLOR_YELLOW));
    for (int ink = INK_BAR; ink < INK_FLAME + FLAME_INKS; ink++)
        if (ink != INK_REVERSE)
            inks[ink] = (attr_t)COLOR_PAIR(ink);
}

bool terminal_check(GError **error)
{
    return (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) ||
           fail(error, "browse needs a terminal; use 'kymo report' in a pipe or a script, and "
                       "'ssh -t' over ssh");
}

bool terminal_open(GError **error)
{
    const char *name = g_getenv("TERM");
    int status;
    bool is_known = setupterm(NULL, STDOUT_FILENO, &status) == OK;
    bool is_able = is_known && cursor_address;
    const char *const parts[] = {is_able ? exit_attribute_mode : NULL,
                                 is_able ? cursor_normal : NULL, is_able ? keypad_local : NULL,
                                 is_able ? exit_ca_mode : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i])
            tputs(parts[i], 1, add_to_farewell);
    if (is_known)
        del_curterm(cur_term);
    screen = screen_for(stdout);
    tcgetattr(STDIN_FILENO, &found_modes);
    catch_fatal_signals();
    session = is_able ? newterm(NULL, stdout, stdin) : NULL;
    if (!session)
        return fail(error,
                    "cannot draw on a terminal of type '%s'; set TERM, as to xterm, or use "
                    "'kymo report'",
                    name ? name : "");
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    choose_inks();
    return true;
}

void terminal_close(void)
{
    endwin();
    release_fatal_signals();
    delscreen(session);
}

int terminal_width(void)
{
    return COLS;
}

int terminal_height(void)
{
    return LINES;
}

Screen terminal_screen(void)
{
    screen.width = (size_t)COLS;
    return screen;
}

void terminal_clear(void)
{
    erase();
}

int terminal_put(int y, int x, int width, Ink ink, const char *text)
{
    width = MIN(width, COLS - x);
    if (width <= 0 || x < 0 || y < 0 || y >= LINES)
        return x;
    g_autofree char *safe = printable(text);
    if (!screen.has_unicode) {
        char *out = safe;
        for (const char *at = safe, *next; *at; at = next) {
            next = g_utf8_next_char(at);
            *out++ = (char)(next - at == 1 ? *at : '?');
        }
        *out = '\0';
    }
    g_autofree char *fitted = screen_fit(&screen, safe, (size_t)width);
    attrset(inks[ink]);
    mvaddstr(y, x, fitted);
    attrset(A_NORMAL);
    return x + (int)text_width(fitted);
}

void terminal_fill(int y, int x, int width, Ink ink, const char *text)
{
    int end = terminal_put(y, x, width, ink, text);
    if (x + width > end)
        mvhline(y, end, ' ' | inks[ink], x + width - end);
}

void terminal_show(void)
{
    refresh();
}

static gunichar name_key(wint_t code)
{
    static const struct {
        wint_t code;
        KeyCode key;
    } keys[] = {
        {KEY_UP, PRESS_UP},
        {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP},
        {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},
        {KEY_END, PRESS_END},
        {KEY_DC, PRESS_DELETE},
        {KEY_ENTER, PRESS_ENTER},
        {KEY_BACKSPACE, PRESS_BACKSPACE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return PRESS_NOTHING;
}

gunichar terminal_read(int cursor_x)
{
    curs_set(cursor_x >= 0);
    move(LINES - 1, CLAMP(cursor_x, 0, COLS - 1));
    /* A byte that is no character fails once, and a terminal that is gone fails for ever. */
    for (int tries = 0; tries < MAX_FAILED_READS; tries++) {
        wint_t code;
        int kind = get_wch(&code);
        if (kind == KEY_CODE_YES)
            return name_key(code);
        if (kind == OK)
            return code == 0x7f ? PRESS_BACKSPACE : code == '\r' ? PRESS_ENTER : code;
    }
    return PRESS_HANG_UP;
}

bool key_moves(gunichar key, guint *at, guint count, int page)
{
    gint64 to = *at;
    if (key == PRESS_UP || key == 'k')
        to--;
    else if (key == PRESS_DOWN || key == 'j')
        to++;
    else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
        to += key == PRESS_PAGE_UP ? -MAX(page, 1) : MAX(page, 1);
    else if (key == PRESS_HOME || key == PRESS_END)
        to = key == PRESS_HOME ? 0 : count;
    else
        return false;
    *at = (guint)CLAMP(to, 0, (gint64)MAX(count, 1) - 1);
    return true;
}

guint scroll_to(guint top, guint at, guint count, int room)
{
    guint shown = (guint)MAX(room, 1);
    top = MIN(top, count - MIN(count, shown));
    return CLAMP(top, at + 1 - MIN(at + 1, shown), at);
}
