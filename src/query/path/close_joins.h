/* A flag in memory leaves no trace. But a thread that one tells to end, or whose own its joiner polls, ends just as it
 * is joined, however long it has run. Two that have fixed amounts of work may meet like that too, so it is only a doubt. */
#pragma once

#include "query/path/wake_graph.h"

typedef struct CloseJoins CloseJoins;

CloseJoins *close_joins_new(Recording *recording);
void close_joins_free(CloseJoins *joins);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CloseJoins, close_joins_free)

/* Takes each thread's edges in order. */
JoinDoubt close_joins_judge(CloseJoins *joins, const WakeEdge *edge);
