/* What the views tell of a recording in the summary after `kymo record`. */
#pragma once

#include "analysis/run_load.h"
#include "views/core/view.h"

/* A line of text, or a few rows. */
typedef struct SummaryPart {
    const char *label; /* stands before the line */
    char *line;
    Result *rows;
} SummaryPart;

struct Summary {
    Recording *recording;
    RunLoad load;
    GArray *parts;
};

/* Asks each of the views that the recording calls for. */
Summary *summary_new(Recording *recording, const View *const *views, size_t count);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

/* Adds the view's first rows, if it has any. It can serve as a view's `summarize`. */
void summary_add_rows(const View *view, Summary *summary);

/* Likewise, for a request that has all but its query. */
void summary_add_view(const View *view, Summary *summary, ViewRequest request);

/* `label` must outlive the summary. */
void summary_add_line(Summary *summary, const char *label, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
