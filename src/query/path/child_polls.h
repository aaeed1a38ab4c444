/* A loop that polls for a child has waited for it, unless it goes on afterwards, as a supervisor's does. */
#pragma once

#include "query/path/wake_graph.h"

/* Takes the edge of a child that was polled for, and makes it as long as the loop if that ended with its last child. */
void child_polls_judge(Recording *recording, WakeEdge *edge);
