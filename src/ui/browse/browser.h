/* What the files of the browser share. */
#pragma once

#include "ui/browse/browse.h"
#include "ui/browse/dialogs.h"
#include "views/calls/outline.h"

/* The flame graph is another look at the call tree, and shares its place. */
typedef enum Panel { PANEL_DRILL, PANEL_TREE, PANEL_CALLERS, PANEL_FLAME, PANEL_COUNT } Panel;
typedef enum Bars { BARS_OF_WHOLE, BARS_BOTH, BARS_OF_PARENT, BARS_NONE, BARS_COUNT } Bars;

/* How the rows under a topic are shown. */
typedef struct Look {
    bool sorts_by_name;
    bool stretches;
    Bars bars;
    int gather_percent;
} Look;

/* What is being added up. */
typedef struct Question {
    const Metric *metric;
    Recording *only; /* or NULL for all */
    const char *where;
    const char *range; /* of time; these two may be "" */
} Question;

/* Where the user is in an outline. */
typedef struct Spot {
    Outline *outline; /* NULL until it is needed */
    Topic *current;   /* whose children are listed */
    Topic *selected;  /* or NULL for the first row */
    Topic *stand_in;  /* for a place that this outline lacks; or NULL */
    /* The place that is wanted while there is no outline, or only a stand-in; or NULL. */
    char **current_path;
    char **selected_path;
} Spot;

typedef struct Row {
    Topic *topic; /* NULL for those that were gathered */
    Topic *above;
    uint64_t weight;
    guint gathered_count;
    int depth;
    int indent;
    bool can_open;
    bool is_open;
} Row;

typedef struct Mark {
    Panel panel;
    char **path;
    char *name;
    char *place;
} Mark;

typedef struct Browser {
    const BrowseRequest *given;
    Question question;
    ViewRequest request; /* that the question makes; it owns its recordings' array and its filter */
    GStringChunk *text;
    Panel panel;
    Spot spots[PANEL_FLAME];
    GHashTable *flipped; /* the topics that are open or closed against the rule */

    Look usual_look;
    GHashTable *looks; /* of Look, by panel and path */
    GPtrArray *marks;
    GHashTable *marked; /* the topics of the marks, in the present panel */
    const char *search;
    guint match_index;

    GArray *rows;
    guint row;
    guint top;
    guint warning_count;
    char *message; /* shown until the next key; or NULL */
    bool is_done;
} Browser;

enum { HEAD_LINES = 4, FOOT_LINES = 2 };

static inline int body_lines(void)
{
    return terminal_height() - HEAD_LINES - FOOT_LINES;
}

static inline Panel outline_panel(Panel panel)
{
    return panel == PANEL_FLAME ? PANEL_TREE : panel;
}

static inline Spot *browser_spot(Browser *browser)
{
    return &browser->spots[outline_panel(browser->panel)];
}

extern const char *const panel_names[];

/* state.c */
void browser_init(Browser *browser, const BrowseRequest *given);
void browser_clear(Browser *browser);
/* Puts a new question, and stays where the user was as far as it can. If it fails, nothing changes. */
bool browser_ask(Browser *browser, Question question, GError **error);
void browser_show_panel(Browser *browser, Panel panel);
/* Lists the topic among its siblings, and selects it. */
void browser_reveal(Browser *browser, Topic *topic);
Look browser_look(Browser *browser);
void browser_set_look(Browser *browser, Look look);
void browser_say(Browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* rows.c */
GPtrArray *sorted_children(Outline *outline, Topic *topic, Look look);
/* Returns an array of Row, or NULL if there would be more than `most`. */
GArray *list_rows(Browser *browser, bool opens_all, guint most);
/* Lists the rows that are open, and finds the selected one. */
void browser_refresh(Browser *browser);
/* Free it with g_free. */
char *row_name(const Row *row);

/* draw.c; `context` is the Browser. */
void browser_draw(void *context);
void draw_busy(void);
bool browser_matches(const Browser *browser, const Topic *topic);

/* flame.c */
void flame_draw(Browser *browser);
/* Returns whether the key is one that moves the selection. */
bool flame_move(Browser *browser, gunichar key);

/* menus.c */
void choose_metric(Browser *browser);
void choose_file(Browser *browser);
void choose_filter(Browser *browser);
void toggle_mark(Browser *browser);
void choose_mark(Browser *browser);
void show_failure(const GError *failure);

/* pages.c */
void choose_view(Browser *browser);
void show_warnings(Browser *browser);

/* export.c */
void export_subtree(Browser *browser);
