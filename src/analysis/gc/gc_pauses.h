/* The pauses for garbage collection: by collector, cause and phase, and the longest. */
#pragma once

#include "analysis/percentiles.h"
#include "query/query.h"

typedef enum PauseGrouping {
    PAUSES_ALL,
    PAUSES_BY_COLLECTOR,
    PAUSES_BY_CAUSE,
    PAUSES_BY_PHASE,
    PAUSE_GROUPINGS,
} PauseGrouping;

/* Its name lives as long as the recordings. */
typedef struct PauseSum {
    const char *name;
    uint64_t count; /* of the pauses that finished a collection */
    uint64_t total_ns;
    uint64_t reclaimed_bytes;
    Percentiles durations;
} PauseSum;

typedef struct LongPause {
    PauseSum sum; /* named after its collector */
    uint64_t collection;
    uint64_t time_ns; /* since its recording began */
} LongPause;

enum { MAX_LONG_PAUSES = 5 };

typedef struct GcPauses {
    uint64_t run_ns;
    GArray *groups[PAUSE_GROUPINGS]; /* of PauseSum, the largest total first */
    GArray *longest;                 /* of LongPause, the longest first */
} GcPauses;

GcPauses *gc_pauses_new(const Query *query);
void gc_pauses_free(GcPauses *pauses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcPauses, gc_pauses_free)
