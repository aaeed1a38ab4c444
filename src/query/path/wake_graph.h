/* Who waited for whom in one recording: the stored edges, and those that follow from the lives of its tasks. */
#pragma once

#include "query/scan/scan.h"
#include "tables/wakeups.h"

typedef struct WakeEdge {
    uint64_t start; /* of the wait */
    uint64_t end;
    uint64_t woken; /* when the waker acted */
    uint32_t thread;
    uint32_t waker;
    WakeKind kind;
    uint64_t timeouts_ns; /* that the thread had waited there in vain, or only marked time */
    /* Of a join: the thread's earlier waits that have no edge, and were most likely for that waker too. */
    uint64_t presumed_ns;
    bool
        is_tie; /* the two were busy, and met so closely that either may have polled for the other */
} WakeEdge;

/* Whether the thread goes on from there, whatever it did before. */
static inline bool edge_is_fresh_start(const WakeEdge *edge)
{
    return edge->kind == WAKE_START || edge->kind == WAKE_KILL;
}

/* Whether the waker kept the thread waiting. If not, it was in time, and would have if it had been later. */
static inline bool edge_is_binding(const WakeEdge *edge)
{
    return edge_is_fresh_start(edge) || edge->kind == WAKE_PRESUMED || edge->woken > edge->start;
}

typedef void EdgeVisitor(void *context, const WakeEdge *edge);

/* Visits those whose waker is known, in no fixed order. */
void wake_graph_visit(Recording *recording, EdgeVisitor *visit, void *context);

typedef struct RunEnd {
    uint64_t start; /* of the part of the run that the recording covers */
    uint64_t time;
    uint32_t thread;
    bool
        is_true; /* if not, the run went on, and this is the busiest of the threads that were left */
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
