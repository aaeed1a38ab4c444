/* A view turns a query into a result table, and prints nothing. */
#pragma once

#include "query/query.h"
#include "views/core/result.h"
#include "views/core/source_finder.h"

typedef struct ViewRequest {
    Query query;
    size_t max_rows;          /* 0: no limit */
    double min_share;         /* a tree leaves out the branches under this fraction of the whole */
    const char *by;           /* what --by says, or NULL */
    const GPtrArray *metrics; /* to stand side by side; NULL or one means the query's alone */
    bool sorts_by_name;
    bool stretches_bars;
    bool is_one_of_many; /* a name that it lacks may be in another group or metric: no error */

    const char *at;       /* a path into the drill-down, or NULL */
    int depth;            /* how many of its levels to show; 0: all */
    double gather_share;  /* rows under this fraction of their parent become one */
    bool lists_unhit;     /* functions with no weight */
    GPtrArray *functions; /* the names that --function gave, or NULL */
    const char *zone;     /* what --zone says, or NULL */
    double faster_share;  /* what --faster says, or 0 */
    uint64_t interval_ns; /* of a timeline; 0: any that suits */
    SearchPaths paths;
} ViewRequest;

/* The parts of a request that only some views heed. */
typedef enum ViewOptions {
    TAKES_PATH = 1,
    TAKES_UNHIT = 2,
    TAKES_FUNCTION = 4,
    TAKES_INTERVAL = 8,
    TAKES_TABLE = 16,  /* --metric chooses among the tables that it reads */
    SHOWS_COUNTS = 32, /* exact counts are enough for it, with no metric */
    NEEDS_GROUPS = 64, /* its rows are the groups of --by, which therefore does not split it */
    TAKES_ZONE = 128,
    TAKES_STYLE = 256, /* it names functions, although it reads no metric */
    TAKES_FASTER = 512,
    HAS_ONE_METRIC = 1024, /* --metric does not apply */
    READS_ALL = 2048,      /* whatever the recordings have, and no one metric or table */
} ViewOptions;

/* Where a view is shown other than by name. */
typedef enum ViewRoles {
    REPLACES_DEFAULT = 1,  /* `kymo report` shows it unasked, if the recordings call for it */
    BUILT_INTO_PAGE = 2,   /* the page's script makes it, for any metric and selection */
    BUILT_INTO_BROWSE = 4, /* it has a panel in `kymo browse` */
} ViewRoles;

/* The parts of the closing summary go in this order, and within a section in that of the list. */
typedef enum SummarySection {
    SUMMARY_FINDINGS = -4,
    SUMMARY_PROGRAMS,
    SUMMARY_LEAD,
    SUMMARY_TIME,
    SUMMARY_OTHER
} SummarySection;

typedef struct Layout Layout;
typedef void LayOut(const ViewRequest *request, Layout *layout);

typedef struct Summary Summary;
typedef struct View View;

/* A view defines one of these in its own file, and has a line in views/view_list.h. */
struct View {
    const char *name;
    const char *doc;
    /* Declares its rows as sums of facts, which the page can then work out for any selection; or NULL. */
    LayOut *lay_out;
    Result *(*build)(const ViewRequest *request, GError **error);
    bool is_tree;       /* by default, text shows its heavy branches rather than its first rows */
    const char *metric; /* its default metric, if that is not cpu */
    /* A view that reads a table in place of a metric names it, and how to record it. */
    const Table *table;
    const char *remedy;
    const char *const *groupings; /* words of its own for --by, ending with NULL; or NULL */
    ViewOptions options;
    ViewRoles roles;

    /* Recordings call for a view if they have its table and its metric, and this agrees or is NULL. */
    bool (*is_called_for)(const Query *query);
    /* Adds what the summary after `kymo record` tells of it; or NULL. See summary.h. */
    void (*summarize)(const View *view, Summary *summary);
    SummarySection section;
    /* The page's summary has the view's first rows, and the top functions by each of these metrics.
     * It ends with NULL, or is NULL. */
    const char *const *summary_metrics;
    const char *panel_title; /* in the page; NULL: its name, with a capital */
};

static inline bool view_reads_metric(const View *view)
{
    return (!view->table && !(view->options & READS_ALL)) || view->metric;
}

/* Returns the metric that the view shows if none is named. */
const char *view_metric_name(const View *view, const GPtrArray *recordings);

/* Whether summaries, the page and the menu of `kymo browse` have the view for these recordings. */
bool view_is_called_for(const View *view, const Query *query);

/* Builds the view, cuts it to length, and gives it its title and warnings. */
Result *view_run(const View *view, const ViewRequest *request, GError **error);

/* The steps of view_run: building for any number of metrics and groups, then cutting. */
Result *view_build(const View *view, const ViewRequest *request, GError **error);
Result *view_build_by_group(const View *view, const ViewRequest *request, GError **error);
Result *view_build_side_by_side(const View *view, const ViewRequest *request, GError **error);
void view_cut(const ViewRequest *request, Result *result);

/* "CPU time: 2 s in ./program", and "SUBJECT in ./program". Free them with g_free. */
char *view_title(const Query *query, uint64_t whole);
char *view_title_of(const Query *query, const char *subject);

/* Whether --function names this one, or names none. */
bool view_wants_function(const ViewRequest *request, const FrameName *name);

/* Fails because no function in `known` (of strings) has this name. Returns NULL. */
void *view_fail_function(const char *name, const char *weight, const GPtrArray *known,
                         GError **error);

/* Whether a row of a listing is heavy enough to be marked. */
bool view_is_hot(const Result *result, uint64_t weight);

/* Returns the index in `groupings` of the word that --by gave, or 0 if it gave none. */
size_t view_grouping(const ViewRequest *request, const char *const *groupings);

/* For trees: whether a branch of this weight is left out. The first time, it adds a note. */
bool view_prunes(const ViewRequest *request, Result *result, uint64_t weight, bool *has_pruned);
