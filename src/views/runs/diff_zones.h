/* Compares the zones of two sets of runs, by count and by percentile. */
#pragma once

#include "views/runs/diff.h"

/* `zone` is as for zone_lengths_new. `figure` is "count" or "pN", and is what the gate judges; NULL is p99. The
 * rest is as for diff_build, but the gate's share is of the figure itself. */
Result *diff_zones_build(const DiffRequest *request, const char *zone, const char *figure,
                         char **failure, GError **error);
