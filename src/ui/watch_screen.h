/* Shows the windows of `watch` on the terminal that is standard output. */
#pragma once

#include "views/pipeline/watch.h"

#include <termios.h>

enum { MAX_KEPT_WINDOWS = 3600 };

typedef enum WatchKey {
    WATCH_KEY_NONE,
    WATCH_KEY_FREEZE,
    WATCH_KEY_BACK,
    WATCH_KEY_FORWARD,
    WATCH_KEY_END,
    WATCH_KEY_QUIT,
} WatchKey;

typedef struct WatchScreen {
    int key_fd; /* -1 if no keys can be read */
    struct termios saved_modes;
    bool is_taken;
    GPtrArray *windows; /* the latest ones */
    guint shown;        /* an index in them */
    bool is_frozen;
} WatchScreen;

/* What stands around a window. Text is untrusted, and may be NULL. */
typedef struct WatchCaption {
    const char *subject;
    const char *state;
    const char *warning;
    const char *output; /* the last that the program has written */
} WatchCaption;

void watch_screen_init(WatchScreen *screen);
void watch_screen_clear(WatchScreen *screen);

/* These switch to the alternate screen and to single keys, and back. */
void watch_screen_take(WatchScreen *screen);
void watch_screen_release(WatchScreen *screen);

/* Takes the window over, and unless it is frozen, moves to it. */
void watch_screen_add(WatchScreen *screen, WatchWindow *window);

/* Once the screen has been released, this prints the window plainly. */
void watch_screen_draw(const WatchScreen *screen, const WatchCaption *caption);

/* Reads a key, once `key_fd` has one, and moves among the windows as it says. */
WatchKey watch_screen_read_key(WatchScreen *screen);
