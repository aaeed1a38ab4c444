/* The work, wait and imbalance of OpenMP's regions and tasks, and the time outside them. */
#pragma once

#include "query/query.h"

/* The regions or the tasks that have one place in the source. */
typedef struct OpenmpSite {
    const char *name;
    bool is_task;
    uint64_t calls;
    uint64_t threads; /* of the largest team */
    uint64_t level;   /* of the deepest nesting */
    uint64_t wall_ns;
    uint64_t work_ns;
    uint64_t wait_ns;
    uint64_t slowest_ns; /* the work of the slowest thread between each pair of barriers */
    uint64_t saving_ns;  /* the wall time that perfect balance would save */
    double imbalance;    /* the saving, as a share of the slowest's work */
} OpenmpSite;

typedef struct OpenmpSums {
    GArray *sites; /* of OpenmpSite */
    uint64_t run_ns;
    uint64_t serial_ns; /* in which none of the selected regions was open */
    GStringChunk *text;
} OpenmpSums;

OpenmpSums *openmp_sums_new(const Query *query);
void openmp_sums_free(OpenmpSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenmpSums, openmp_sums_free)
