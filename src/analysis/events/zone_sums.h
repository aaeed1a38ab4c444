/* The count, time and percentiles of each of a program's zones. */
#pragma once

#include "analysis/percentiles.h"
#include "query/query.h"

typedef struct ZoneSum {
    const char *name; /* lives as long as the recordings */
    uint64_t count;
    uint64_t unfinished; /* how many never ended, and are counted up to the end of their thread */
    uint64_t total_ns;
    uint64_t self_ns;
    Percentiles durations;
} ZoneSum;

/* Returns an array of ZoneSum, with one for each name. */
GArray *zone_sums_find(const Query *query);
