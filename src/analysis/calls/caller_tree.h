/* The inverted call tree: from each function that has weight of its own, up through its callers.
 * It can be far larger than the call tree, so a node is made only when its parent is expanded. */
#pragma once

#include "query/call_tree.h"

typedef struct Climber Climber;

typedef struct CallerNode {
    uint64_t weight;
    uint32_t function;
    Climber *climbers; /* the leaves whose stacks pass through it; a part of the root's array */
    size_t climber_count;
} CallerNode;

/* Returns the node above the leaves, which has no function. Free its `climbers` with g_free. */
CallerNode caller_tree_root(const CallTree *tree);

/* Returns the children of a node as an array of CallerNode, the heaviest first. It modifies the
 * node's climbers in place, so each node can be expanded only once. */
GArray *caller_tree_expand(const CallTree *tree, const CallerNode *node);
