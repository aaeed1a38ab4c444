/* Sums events by stack, then merges the stacks by function. */
#include "query/call_tree.h"

#include "base/search.h"
#include "util/id_map.h"

#include <stdlib.h>

typedef struct Builder {
    CallTreeFlags flags;
    FunctionSet *functions;
    GArray *nodes;
    IdMap children; /* by parent and function */
} Builder;

typedef struct Ranked {
    uint64_t total;
    uint32_t node;
} Ranked;

static uint32_t descend(Builder *builder, uint32_t node, Recording *recording, uint32_t frame)
{
    const uint32_t *functions;
    size_t count = function_set_at_frame(builder->functions, recording, frame, &functions);
    for (size_t i = 0; i < count; i++) {
        if (node && builder->flags & TREE_FOLDS_RECURSION &&
            g_array_index(builder->nodes, CallNode, node).function == functions[i])
            continue;
        uint32_t *child = id_map_slot(&builder->children, node, functions[i]);
        if (!*child) {
            *child = builder->nodes->len;
            g_array_append_vals(builder->nodes,
                                &(CallNode){functions[i], node, .is_inlined = i > 0}, 1);
        }
        node = *child;
    }
    return node;
}

static void add_recording(Builder *builder, const Query *query, Recording *recording)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    uint32_t count = dictionary->stacks->len;
    g_autofree uint64_t *weights = query_stack_weights(query, recording);

    /* At first this only marks the stacks that have weight at or under them. */
    g_autofree uint32_t *node_of = g_new0(uint32_t, count);
    for (uint32_t stack = count - 1; stack > 0; stack--)
        if (weights[stack] || node_of[stack])
            node_of[dictionary_stack(dictionary, stack)->parent] = 1;
    node_of[0] = 0;
    for (uint32_t stack = 0; stack < count; stack++) {
        if (!weights[stack] && !node_of[stack])
            continue;
        const StackEntry *entry = dictionary_stack(dictionary, stack);
        uint32_t node = node_of[entry->parent];
        if (!node || !stack_is_folded(&query->style, recording, stack))
            node = descend(builder, node, recording, entry->frame);
        g_array_index(builder->nodes, CallNode, node).self += weights[stack];
        node_of[stack] = stack ? node : 0;
    }
}

static int compare_ranks(const void *left_pointer, const void *right_pointer)
{
    const Ranked *left = left_pointer;
    const Ranked *right = right_pointer;
    int order = compare_u64(left->total, right->total);
    return order ? order : compare_u64(right->node, left->node);
}

static void link_nodes(CallNode *nodes, size_t count)
{
    g_autofree Ranked *ranks = g_new(Ranked, count);
    for (size_t i = count - 1; i > 0; i--) {
        nodes[i].total += nodes[i].self;
        nodes[nodes[i].parent].total += nodes[i].total;
        ranks[i - 1] = (Ranked){nodes[i].total, (uint32_t)i};
    }
    qsort(ranks, count - 1, sizeof *ranks, compare_ranks);
    for (size_t i = 0; i + 1 < count; i++) {
        CallNode *node = &nodes[ranks[i].node];
        node->next_sibling = nodes[node->parent].first_child;
        nodes[node->parent].first_child = ranks[i].node;
    }
}

CallTree *call_tree_build(const Query *query, CallTreeFlags flags)
{
    return call_tree_build_at(query, flags & TREE_BY_NAME_ALONE ? GRAIN_NAME : GRAIN_FUNCTION,
                              flags);
}

CallTree *call_tree_build_at(const Query *query, Grain grain, CallTreeFlags flags)
{
    Builder builder = {flags, function_set_new(grain, &query->style),
                       g_array_set_size(g_array_new(false, true, sizeof(CallNode)), 1)};
    for (guint i = 0; i < query->recordings->len; i++)
        add_recording(&builder, query, query->recordings->pdata[i]);
    id_map_clear(&builder.children);
    CallTree *tree = g_new(CallTree, 1);
    tree->functions = builder.functions;
    tree->node_count = builder.nodes->len;
    tree->nodes = (CallNode *)(void *)g_array_free(builder.nodes, false);
    link_nodes(tree->nodes, tree->node_count);
    return tree;
}

void call_tree_free(CallTree *tree)
{
    function_set_free(tree->functions);
    g_free(tree->nodes);
    g_free(tree);
}

uint32_t call_tree_next(const CallTree *tree, uint32_t node, bool enters_children, int *depth)
{
    const CallNode *nodes = tree->nodes;
    if (enters_children && nodes[node].first_child) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node && !nodes[node].next_sibling; node = nodes[node].parent)
        --*depth;
    return nodes[node].next_sibling;
}

FunctionSum *call_tree_sum_functions(const CallTree *tree)
{
    size_t count = function_set_count(tree->functions);
    FunctionSum *sums = g_new0(FunctionSum, count);
    g_autofree uint32_t *open_calls = g_new0(uint32_t, count);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
    int depth = -1;
    for (uint32_t at = 0; (at = call_tree_next(tree, at, true, &depth));) {
        for (; path->len > (guint)depth; g_array_set_size(path, path->len - 1))
            open_calls[g_array_index(path, uint32_t, path->len - 1)]--;
        const CallNode *node = &tree->nodes[at];
        sums[node->function].self += node->self;
        sums[node->function].total += open_calls[node->function]++ ? 0 : node->total;
        g_array_append_val(path, node->function);
    }
    return sums;
}
