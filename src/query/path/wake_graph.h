/* Who waited for whom in one recording: the stored edges, and those that follow from the lives of its tasks. */
#pragma once

#include "base/clock.h"
#include "query/scan/scan.h"
#include "tables/wakeups.h"

/* From a thread's last word to its end, or from one join to the next. */
#define THREAD_EXIT_NS (2 * NS_PER_MS)

/* What the timing of a join leaves open, since a flag in memory leaves no trace. */
typedef struct JoinDoubt {
    uint64_t idle_ns;  /* that the one which the path leaves aside seems only to have marked time */
    bool may_not_wait; /* the joiner may have told the thread to end, or not have waited */
    bool may_have_watched; /* it may have polled for that end */
    bool is_reversed;      /* the two all but tie, and the path takes the one that came first */
    bool has_blind_waker;  /* that has had waits with no edge, which may have been for the joiner */
    bool is_idle_sure;     /* its last such wait ended too near the join for a time limit */
} JoinDoubt;

typedef struct WakeEdge {
    uint64_t start; /* of the wait */
    uint64_t end;
    uint64_t woken; /* when the waker acted */
    uint32_t thread;
    uint32_t waker;
    WakeKind kind;
    uint64_t timeouts_ns; /* that the thread had waited there in vain */
    bool is_polled;       /* the wait was a loop of rests, with no waker of their own */
    JoinDoubt doubt;
} WakeEdge;

/* Whether the thread goes on from there, whatever it did before. */
static inline bool edge_is_fresh_start(const WakeEdge *edge)
{
    return edge->kind == WAKE_START || edge->kind == WAKE_KILL;
}

/* Whether the waker kept the thread waiting. If not, it was in time, and would have if it had been later. */
static inline bool edge_is_binding(const WakeEdge *edge)
{
    return edge_is_fresh_start(edge) || edge->woken > edge->start;
}

/* Whether the path, where it meets the edge, goes back along the waker. */
static inline bool edge_is_followed(const WakeEdge *edge)
{
    return edge_is_binding(edge) != edge->doubt.is_reversed;
}

typedef void EdgeVisitor(void *context, const WakeEdge *edge);

/* Visits those whose waker is known, in no fixed order. */
void wake_graph_visit(Recording *recording, EdgeVisitor *visit, void *context);

typedef struct RunEnd {
    uint64_t start; /* of the part of the run that the recording covers */
    uint64_t time;
    uint32_t thread;
    bool is_true; /* if not, the run went on, and this is the busiest thread that was left */
} RunEnd;

RunEnd wake_graph_end(Recording *recording);

/* Returns an array of Extent, on the clock of rows: the parts of the run in which recording was on. */
GArray *wake_graph_stretches(Recording *recording);

/* Whether another thread of the run may have ended a wait in this state. */
static inline bool wait_may_have_waker(uint64_t state)
{
    return state == WAIT_UNKNOWN || state == WAIT_FUTEX || state == WAIT_PIPE ||
           state == WAIT_SOCKET || state == WAIT_POLL || state == WAIT_CHILD ||
           state == WAIT_SIGNAL;
}
