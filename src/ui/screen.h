/* Where text goes, and what it may use there. */
#pragma once

#include "util/name_fit.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct Screen {
    FILE *out;
    size_t width; /* 0: no limit, as for a file or pipe where COLUMNS is not set */
    bool has_color;
    bool has_unicode;
} Screen;

typedef enum Style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_BAR, STYLE_WARNING } Style;

Screen screen_for(FILE *out);

/* `text` must already be printable. */
void screen_put(const Screen *screen, Style style, const char *text);

/* Prints untrusted text after a label, as a paragraph that is wrapped to the width. */
void screen_paragraph(const Screen *screen, Style style, const char *label, const char *text);

void screen_warnings(const Screen *screen, const GPtrArray *warnings);

/* Prints untrusted text on one line, cut to the width. */
void screen_line(const Screen *screen, Style style, const char *text);

static inline const char *screen_cut_mark(const Screen *screen)
{
    return screen->has_unicode ? "…" : "~";
}

/* Returns printable text cut to `width`, with a mark if it was cut. Free it with g_free. */
char *screen_fit(const Screen *screen, const char *text, size_t width);

/* Returns a bar that fills this share of `cells`. Free it with g_free. */
char *screen_bar(const Screen *screen, double share, int cells);
