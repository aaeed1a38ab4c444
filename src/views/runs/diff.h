/* Compares the functions of two sets of runs. */
#pragma once

#include "query/query.h"
#include "views/core/result.h"

typedef struct DiffRequest {
    Query old; /* each recording is one run */
    Query new;
    size_t max_rows; /* 0: no limit */
    double
        gate_share; /* growth by more than this much of the old total fails; below 0, none does */
} DiffRequest;

/* Returns the metric that has `name`, or without a name the first that all recordings have. */
const Metric *diff_metric(const GPtrArray *old, const GPtrArray *new, const char *name,
                          GError **error);

/* Sets `failure` to why the gate failed, or NULL. Free it with g_free. */
Result *diff_build(const DiffRequest *request, char **failure, GError **error);

/* Cuts any comparison to length, and adds what the runs themselves call for. */
void diff_add_remarks(const DiffRequest *request, Result *result);
