/* OpenMP's regions and tasks by their place in the source, and the time outside all regions. */
#pragma once

#include "analysis/facts/facts.h"

/* The kind is "region", "task" or "serial". */
enum { PARALLEL_KIND, PARALLEL_NAME, PARALLEL_LABELS };

enum {
    PARALLEL_WALL,
    PARALLEL_WORK,
    PARALLEL_WAIT,
    PARALLEL_SLOWEST,
    PARALLEL_SAVING,
    PARALLEL_SERIAL,
    PARALLEL_RUN, /* the times end here */
    PARALLEL_CALLS,
    PARALLEL_THREADS,
    PARALLEL_LEVEL,
    PARALLEL_VALUES,
};

extern const FactKind openmp_facts;
