/* A query's events, summed into a tree of calls between functions. Every stack view and export
 * starts from it. Trees can be tens of thousands deep: walk them without recursion. */
#pragma once

#include "query/frames/function_set.h"
#include "query/query.h"

typedef struct CallNode {
    uint32_t function;
    uint32_t parent;      /* always less than the node's own index */
    uint32_t first_child; /* the heaviest, or 0 */
    uint32_t next_sibling;
    uint64_t self;
    uint64_t total;
    bool is_inlined; /* into its parent, in the first stack that made this call */
} CallNode;

/* Node 0 stands above the roots and has no function. Its total is that of the whole query. */
typedef struct CallTree {
    FunctionSet *functions;
    CallNode *nodes;
    size_t node_count;
} CallTree;

/* A tree of functions, in which one that calls itself directly is one node. */
CallTree *call_tree_build(const Query *query);
CallTree *call_tree_build_at(const Query *query, Grain grain, bool folds_recursion);

/* As call_tree_build. If the events are of several programs, each is a root, with no image. */
CallTree *call_tree_build_by_program(const Query *query);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* Returns the node that follows `node` in depth-first order, or 0 at the end; start from 0.
 * `depth` goes up by 1 for a step down, and down by 1 for each step up. */
uint32_t call_tree_next(const CallTree *tree, uint32_t node, bool enters_children, int *depth);

typedef struct FunctionSum {
    uint64_t self;
    uint64_t total; /* recursion counts once */
} FunctionSum;

/* Returns a sum for each function, by id. Free it with g_free. */
FunctionSum *call_tree_sum_functions(const CallTree *tree);
