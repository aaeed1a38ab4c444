/* Moves the weight of each leaf up the call tree, and groups it by the functions that it meets. */
#include "analysis/calls/caller_tree.h"

#include "base/search.h"

#include <stdlib.h>

#define PAST_THE_ROOT UINT64_MAX

struct Climber {
    uint64_t function; /* that of `node`, or PAST_THE_ROOT */
    uint32_t node;     /* the next of the call tree to be counted */
    uint64_t weight;
};

static Climber climber_at(const CallTree *tree, uint32_t node, uint64_t weight)
{
    return (Climber){node ? tree->nodes[node].function : PAST_THE_ROOT, node, weight};
}

CallerNode caller_tree_root(const CallTree *tree)
{
    CallerNode root = {tree->nodes[0].total, .climbers = g_new(Climber, tree->node_count)};
    for (uint32_t at = 1; at < tree->node_count; at++)
        if (tree->nodes[at].self)
            root.climbers[root.climber_count++] = climber_at(tree, at, tree->nodes[at].self);
    return root;
}

static int compare_heaviest_first(const void *left, const void *right)
{
    return compare_leading_key(right, left);
}

GArray *caller_tree_expand(const CallTree *tree, const CallerNode *node)
{
    GArray *children = g_array_new(false, false, sizeof(CallerNode));
    qsort(node->climbers, node->climber_count, sizeof(Climber), compare_leading_key);
    CallerNode *child = NULL;
    for (size_t i = 0; i < node->climber_count && node->climbers[i].node; i++) {
        Climber *climber = &node->climbers[i];
        if (!child || child->function != climber->function) {
            g_array_append_vals(children, &(CallerNode){0, (uint32_t)climber->function, climber},
                                1);
            child = &g_array_index(children, CallerNode, children->len - 1);
        }
        child->weight += climber->weight;
        child->climber_count++;
        *climber = climber_at(tree, tree->nodes[climber->node].parent, climber->weight);
    }
    g_array_sort(children, compare_heaviest_first);
    return children;
}
