/* A flag leaves no trace. But a thread that one tells to end, or whose own its joiner polls, ends just as it is joined,
 * however long it has run. Two that have fixed amounts of work meet like that only by chance. */
#pragma once

#include "query/path/wake_graph.h"

typedef struct ToldEnds ToldEnds;

ToldEnds *told_ends_new(Recording *recording);
void told_ends_free(ToldEnds *ends);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToldEnds, told_ends_free)

/* Takes each thread's edges in order, and completes those that are joins. Returns whether it has also filled in the
 * edge that a flag stands for. */
bool told_ends_take(ToldEnds *ends, WakeEdge *edge, WakeEdge *telling);
