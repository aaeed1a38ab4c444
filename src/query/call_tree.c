/* Sums events by stack, then merges the stacks by function. */
#include "query/call_tree.h"

#include "base/search.h"
#include "query/frames/hook_frames.h"
#include "query/frames/stack_merger.h"
#include "query/scan/owners.h"
#include "util/id_map.h"

#include <stdlib.h>

typedef struct TreeBuilder {
    const Query *query;
    Grain grain;
    FunctionSet *functions;
    StackMerger *merger;
    GArray *weights; /* by node */
} TreeBuilder;

typedef struct RankedNode {
    uint64_t total;
    uint32_t node;
} RankedNode;

static void list_functions(void *context, Recording *recording, uint32_t frame, GArray *keys)
{
    const TreeBuilder *builder = context;
    const FrameStyle *style = &builder->query->style;
    size_t count = frame_name_count(style, recording, frame);
    for (size_t depth = 0; depth < count; depth++) {
        FrameName name = frame_name(style, recording, frame, depth);
        uint32_t id = function_set_add_name(builder->functions, recording, &name, builder->grain);
        g_array_append_val(keys, id);
    }
}

/* Callers are merged before their callees, in the order in which the recording first had them.
 * That is the order in which calls of equal weight are shown. */
static void add_recording(TreeBuilder *builder, Recording *recording)
{
    const StackDictionary *dictionary = recording_stacks(recording);
    uint32_t count = dictionary->stacks->len;
    g_autofree uint64_t *weights = query_stack_weights(builder->query, recording);
    g_autofree bool *has_weight_below = g_new0(bool, count);
    for (uint32_t stack = count - 1; stack > 0; stack--)
        if (weights[stack] || has_weight_below[stack])
            has_weight_below[stack_caller(recording, stack)] = true;
    has_weight_below[0] = false;
    for (uint32_t stack = 0; stack < count; stack++) {
        if (!weights[stack] && !has_weight_below[stack])
            continue;
        uint32_t node = stack_merger_add(builder->merger, recording, stack);
        if (node >= builder->weights->len)
            g_array_set_size(builder->weights, node + node / 4 + 1);
        g_array_index(builder->weights, uint64_t, node) += weights[stack];
    }
}

static int compare_ranks(const void *left_pointer, const void *right_pointer)
{
    const RankedNode *left = left_pointer;
    const RankedNode *right = right_pointer;
    int order = compare_u64(left->total, right->total);
    return order ? order : compare_u64(right->node, left->node);
}

static void link_nodes(CallNode *nodes, size_t count)
{
    g_autofree RankedNode *ranks = g_new(RankedNode, count);
    for (size_t i = count - 1; i > 0; i--) {
        nodes[i].total += nodes[i].self;
        nodes[nodes[i].parent].total += nodes[i].total;
        ranks[i - 1] = (RankedNode){nodes[i].total, (uint32_t)i};
    }
    qsort(ranks, count - 1, sizeof *ranks, compare_ranks);
    for (size_t i = 0; i + 1 < count; i++) {
        CallNode *node = &nodes[ranks[i].node];
        node->next_sibling = nodes[node->parent].first_child;
        nodes[node->parent].first_child = ranks[i].node;
    }
}

CallTree *call_tree_build(const Query *query)
{
    return call_tree_build_at(query, GRAIN_FUNCTION, true);
}

CallTree *call_tree_build_at(const Query *query, Grain grain, bool folds_recursion)
{
    TreeBuilder builder = {query, grain, function_set_new(),
                           .weights = g_array_new(false, true, sizeof(uint64_t))};
    builder.merger =
        stack_merger_new(&query->style, folds_recursion ? MERGE_RECURSION : MERGE_EQUAL_CALLS,
                         list_functions, &builder);
    for (guint i = 0; i < query->recordings->len; i++)
        add_recording(&builder, query->recordings->pdata[i]);
    GArray *merged = g_array_ref(stack_merger_nodes(builder.merger));
    stack_merger_free(builder.merger);

    CallTree *tree = g_new(CallTree, 1);
    *tree = (CallTree){builder.functions, g_new(CallNode, merged->len), merged->len};
    g_array_set_size(builder.weights, merged->len);
    for (guint i = 0; i < merged->len; i++) {
        MergedNode node = g_array_index(merged, MergedNode, i);
        tree->nodes[i] =
            (CallNode){node.key, node.parent, .self = g_array_index(builder.weights, uint64_t, i),
                       .is_inlined = node.is_inlined};
    }
    g_array_unref(merged);
    g_array_unref(builder.weights);
    link_nodes(tree->nodes, tree->node_count);
    return tree;
}

/* A tree that is being copied from a merger's, once under each program. */
typedef struct ProgramTrees {
    TreeBuilder builder;
    Recording *recording;
    GArray *nodes;    /* of CallNode */
    IdMap roots;      /* by the program's function */
    IdMap by_process; /* the same, by process; of the current recording */
    IdMap copies;     /* by merged node and root */
} ProgramTrees;

static uint32_t add_node(ProgramTrees *trees, CallNode node)
{
    return g_array_append_val(trees->nodes, node)->len - 1;
}

static uint32_t root_of(ProgramTrees *trees, uint64_t process)
{
    uint32_t *known = id_map_slot(&trees->by_process, process, 0);
    if (!*known) {
        const char *name = recording_process(trees->recording, process)->name;
        uint32_t function =
            function_set_add(trees->builder.functions, &(Function){name, "", "", "program"});
        uint32_t *root = id_map_slot(&trees->roots, function, 0);
        *known = *root = *root ? *root : add_node(trees, (CallNode){function});
    }
    return *known;
}

static uint32_t copy_under(ProgramTrees *trees, uint32_t root, uint32_t node)
{
    const GArray *merged = stack_merger_nodes(trees->builder.merger);
    uint32_t copy = id_map_find(&trees->copies, node, root);
    g_autoptr(GArray) missing = copy ? NULL : g_array_new(false, false, sizeof(uint32_t));
    for (; node && !copy; copy = id_map_find(&trees->copies, node, root)) {
        g_array_append_val(missing, node);
        node = g_array_index(merged, MergedNode, node).parent;
    }
    copy = copy ? copy : root;
    for (guint i = missing ? missing->len : 0; i-- > 0;) {
        node = g_array_index(missing, uint32_t, i);
        copy = add_node(trees, (CallNode){g_array_index(merged, MergedNode, node).key, copy});
        *id_map_slot(&trees->copies, node, root) = copy;
    }
    return copy;
}

static void add_by_program(void *context, const Events *events)
{
    ProgramTrees *trees = context;
    for (size_t i = 0; i < events->count; i++) {
        if (!events->weight[i])
            continue;
        uint32_t node =
            copy_under(trees, root_of(trees, events->process[i]),
                       stack_merger_add(trees->builder.merger, trees->recording, events->stack[i]));
        g_array_index(trees->nodes, CallNode, node).self += events->weight[i];
    }
}

CallTree *call_tree_build_by_program(const Query *query)
{
    ProgramTrees trees = {{query, GRAIN_FUNCTION, function_set_new()},
                          .nodes = g_array_new(false, false, sizeof(CallNode))};
    trees.builder.merger =
        stack_merger_new(&query->style, MERGE_RECURSION, list_functions, &trees.builder);
    add_node(&trees, (CallNode){0});
    size_t program_count = 0;
    for (guint i = 0; i < query->recordings->len; i++) {
        trees.recording = query->recordings->pdata[i];
        query_visit(query, trees.recording, EVENT_STACK | EVENT_OWNER, add_by_program, &trees);
        id_map_clear(&trees.by_process);
    }
    for (guint i = 1; i < trees.nodes->len; i++) {
        CallNode node = g_array_index(trees.nodes, CallNode, i);
        program_count +=
            !node.parent &&
            !g_str_equal(function_set_get(trees.builder.functions, node.function)->name,
                         NAME_UNKNOWN);
    }
    stack_merger_free(trees.builder.merger);
    id_map_clear(&trees.roots);
    id_map_clear(&trees.copies);
    g_autoptr(CallTree) tree = g_new(CallTree, 1);
    *tree = (CallTree){trees.builder.functions, .node_count = trees.nodes->len};
    tree->nodes = (CallNode *)(void *)g_array_free(trees.nodes, false);
    link_nodes(tree->nodes, tree->node_count);
    return program_count > 1 ? g_steal_pointer(&tree) : call_tree_build(query);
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
