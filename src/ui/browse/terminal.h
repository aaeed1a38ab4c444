/* The terminal, through ncurses. There is one, and it is put back however the process ends. */
#pragma once

#include "ui/screen.h"

/* A key is one of these, or else a Unicode character. */
typedef enum KeyCode {
    PRESS_BACKSPACE = '\b',
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_KILL_LINE = 'U' & 0x1f,
    PRESS_ESCAPE = 0x1b,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_DELETE,
    PRESS_NOTHING, /* the size changed, or the key has no meaning: draw again */
    PRESS_HANG_UP, /* no more keys will come */
} KeyCode;

typedef enum Ink {
    INK_PLAIN,
    INK_BOLD,
    INK_DIM,
    INK_BAR,
    INK_WARNING,
    INK_REVERSE,
    INK_MATCH,
    INK_FLAME, /* and FLAME_INKS - 1 more */
} Ink;

enum { FLAME_INKS = 4 };

/* Fails unless standard input and output are a terminal. It changes nothing. */
bool terminal_check(GError **error);
bool terminal_open(GError **error);
void terminal_close(void);

int terminal_width(void);
int terminal_height(void);
Screen terminal_screen(void);

void terminal_clear(void);

/* Writes untrusted text, cut to `width` and to the edge. Returns the column after it. */
int terminal_put(int y, int x, int width, Ink ink, const char *text);

/* Likewise, and it fills the rest of `width` with spaces. */
void terminal_fill(int y, int x, int width, Ink ink, const char *text);

/* Shows what has been put. */
void terminal_show(void);

/* Shows it and waits for a key, with the cursor at `cursor_x` of the last line, or hidden for -1. */
gunichar terminal_read(int cursor_x);

/* Moves `*at` among `count` things if the key is for that, and returns whether it is. */
bool key_moves(gunichar key, guint *at, guint count, int page);

/* Returns the first row to show of `count`, moved as little from `top` as lets `at` be seen. */
guint scroll_to(guint top, guint at, guint count, int room);
