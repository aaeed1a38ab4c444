/* Sets the slowest 1% of a zone's spans beside its typical ones. See docs/tracing.md. */
#pragma once

#include "query/query.h"
#include "tables/waits.h"

enum { SLOW_GROUP, TYPICAL_GROUP, TAIL_GROUPS };

typedef struct TailSpan {
    Recording *recording;
    uint64_t thread;
    uint64_t start;
    uint64_t duration_ns;
} TailSpan;

/* Times are in ns for each span of the group. */
typedef struct TailCause {
    const char *function;
    double wall_ns[TAIL_GROUPS];
    double computing_ns; /* these are of the slow group */
    double waiting_ns[WAIT_STATE_COUNT];
    char *object; /* the lock or file that it waited for longest; or NULL */
} TailCause;

typedef struct Tail {
    uint64_t span_count;
    uint64_t slow_count; /* 1% of that; the rest of those may be under the threshold */
    double mean_ns[TAIL_GROUPS];
    uint64_t sample_count; /* in the slow spans */
    bool is_estimated;     /* most of their time is shared out by those, and not measured */
    GArray *slowest;       /* of TailSpan, the slowest first */
    GPtrArray *causes;     /* the largest excess first */
} Tail;

/* Returns NULL if the query selects no span of such a zone. */
Tail *tail_new(const Query *query, const char *zone);
void tail_free(Tail *tail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tail, tail_free)

static inline double tail_excess_ns(const TailCause *cause)
{
    return cause->wall_ns[SLOW_GROUP] - cause->wall_ns[TYPICAL_GROUP];
}
