/* A tree that is worked out only as far as it is looked at, for browsing. Its weights are those of
 * the drill, tree and callers views. It may be tens of thousands deep. */
#pragma once

#include "views/core/view.h"

typedef struct Topic Topic;

/* Its text is untrusted, is never NULL, and lives as long as the outline. */
struct Topic {
    Topic *parent;
    const char *name;
    const char *key;      /* tells it from its siblings */
    const char *detail;   /* a function's image, or a line's source */
    const char *function; /* that it is or lies in, or "" */
    const char *kind;     /* such as "image" or "function" */
    uint64_t weight;
    uint64_t self;
    uint64_t order;   /* goes before the name in sorting by name */
    bool keeps_order; /* it is never sorted by weight */
    bool is_searched; /* a search looks among its children */

    /* Private. */
    GPtrArray *children;
    const void *parts;
    size_t part_count;
};

typedef struct Outline Outline;

struct Outline {
    Topic *root;
    Topic *start;            /* where to begin looking */
    const char *weight_name; /* as in the view */
    bool has_self;
    bool skips_sole_children;

    /* Private. */
    void (*unfold)(Outline *outline, Topic *topic);
    void (*warn)(const Outline *outline, Result *result); /* or NULL */
    void *state;
    GDestroyNotify free_state;
    GPtrArray *topics;
    GStringChunk *text;
};

/* The request must outlive the outline. Ask query_succeeded afterwards. */
Outline *outline_of_drill(const ViewRequest *request);
Outline *outline_of_calls(const ViewRequest *request);
Outline *outline_of_callers(const ViewRequest *request);
void outline_free(Outline *outline);

/* Returns an array of Topic, the heaviest first. */
const GPtrArray *outline_children(Outline *outline, Topic *topic);

/* Returns the topic whose children stand under this one: itself, unless sole children are skipped. */
Topic *outline_skip(Outline *outline, Topic *topic);

/* Returns the keys from the root down, which find the topic in an outline of another metric or
 * filter too. Free it with g_strfreev. */
char **topic_path(const Topic *topic);

/* Follows the path as far as it goes, and tells whether that was to its end. */
Topic *outline_follow(Outline *outline, char *const *path, bool *is_reached);

/* Returns an array of the Topic whose names have the text in any letter case, the heaviest first. */
GPtrArray *outline_search(Outline *outline, const char *text);

/* Returns the query's warnings, and those of the files that have been looked for, as strings. */
GPtrArray *outline_warnings(const Outline *outline, const Query *query);

/* For the files that make outlines. */
Outline *outline_new(Outline model, uint64_t whole);
Topic *outline_add(Outline *outline, Topic *parent, Topic model);
