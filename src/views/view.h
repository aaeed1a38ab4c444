/* A view turns a query into a result table, and prints nothing. */
#pragma once

#include "query/query.h"
#include "views/result.h"

typedef struct ViewRequest {
    Query query;
    size_t max_rows;  /* 0: no limit */
    double min_share; /* a tree leaves out the branches under this fraction of the whole */
    const char *by;   /* what --by says, or NULL */
} ViewRequest;

typedef struct View {
    const char *name;
    const char *doc;
    Result *(*build)(const ViewRequest *request, GError **error);
    bool is_tree;       /* by default, text shows its heavy branches rather than its first rows */
    const char *metric; /* its default metric, if that is not cpu */
    /* A view that reads a table in place of a metric names it, and how to record it. */
    const Table *table;
    const char *remedy;
    const char *const *groupings; /* words of its own for --by, ending with NULL; or NULL */
} View;

/* The first is the default. To add a view, write its file and list it here and in view.c. */
extern const View all_views[];
extern const size_t view_count;

Result *build_functions_view(const ViewRequest *request, GError **error);
Result *build_tree_view(const ViewRequest *request, GError **error);
Result *build_callers_view(const ViewRequest *request, GError **error);
Result *build_threads_view(const ViewRequest *request, GError **error);

const View *view_find(const char *name, GError **error);

/* Builds the view, cuts it to length, and gives it its title and warnings. */
Result *view_run(const View *view, const ViewRequest *request, GError **error);

/* Returns the index in `groupings` of the word that --by gave, or 0 if it gave none. */
size_t view_grouping(const ViewRequest *request, const char *const *groupings);

/* For trees: whether a branch of this weight is left out. The first time, it adds a note. */
bool view_prunes(const ViewRequest *request, Result *result, uint64_t weight, bool *has_pruned);
