/* Gathers what the threads were doing inside two groups of spans. Private to the analysis of tails. */
#pragma once

#include "analysis/events/span_set.h"
#include "analysis/events/tail.h"

enum { DOING_COMPUTING = WAIT_STATE_COUNT, DOING_COUNT };

/* A wait whose start and end are known is measured. The rest of the spans' time is shared out as the samples are. */
enum { MEASURED, SAMPLED, EVIDENCE_KINDS };

typedef struct FunctionEvidence {
    const char *function;
    double ns[TAIL_GROUPS][EVIDENCE_KINDS][DOING_COUNT];
    GHashTable *objects; /* the time in slow spans, by lock or file; or NULL */
} FunctionEvidence;

typedef struct TailEvidence {
    const FrameStyle *style;
    GHashTable *functions; /* by name */
    double covered_ns[TAIL_GROUPS];
    double ns[TAIL_GROUPS][EVIDENCE_KINDS];
    uint64_t slow_samples;
} TailEvidence;

/* The spans of one recording, each group as span_set_finish has left it. */
typedef struct TailGroups {
    Recording *recording;
    GArray *spans[TAIL_GROUPS];
    /* If not NULL, the typical calls have no spans. They are the time under this function that is outside these. */
    const char *function;
    GArray *kept;
} TailGroups;

TailEvidence tail_evidence_new(const FrameStyle *style);
void tail_evidence_add(TailEvidence *evidence, const TailGroups *groups);
