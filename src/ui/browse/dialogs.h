/* Each of these takes over the keys until it is done, and follows a resize. */
#pragma once

#include "ui/browse/terminal.h"

typedef struct Choice {
    const char *name;
    const char *doc;
    const void *value;
} Choice;

/* `choices` is an array of Choice. Returns the index of the one that was picked, or -1. */
int dialog_choose(const char *title, const GArray *choices, guint first);

/* Prints a page for a screen of the present width. It is called again after a resize. */
typedef void PagePrinter(const Screen *screen, const void *context);
void dialog_page(const char *title, PagePrinter *print, const void *context);

/* Edits a line at the bottom, under what `draw` draws. Returns NULL if it is given up. Free the
 * text with g_free. */
char *dialog_prompt(const char *label, const char *text, void (*draw)(void *context),
                    void *context);
