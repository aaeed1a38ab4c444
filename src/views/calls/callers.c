/* The callers view: from each function that has weight of its own, up through its callers. */
#include "analysis/calls/caller_tree.h"
#include "views/core/view.h"

typedef struct PendingCaller {
    CallerNode node;
    int depth;
} PendingCaller;

/* Pushes them so that the heaviest comes off first. */
static void push_callers(GArray *pending, const CallTree *tree, const CallerNode *node, int depth)
{
    g_autoptr(GArray) callers = caller_tree_expand(tree, node);
    for (guint i = callers->len; i-- > 0;)
        g_array_append_vals(pending, &(PendingCaller){g_array_index(callers, CallerNode, i), depth},
                            1);
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    const ResultColumn columns[] = {
        {"depth", CELL_INTEGER, .look = LOOK_DEPTH},
        {"function", CELL_TEXT},
        {"image", CELL_TEXT, .look = LOOK_MINOR},
        {"total", CELL_INTEGER, request->query.metric->unit, LOOK_SHARE | LOOK_BAR},
    };
    Result *result = result_new(WITH_COUNT(columns));
    result_add_note(result, "A row with no branch mark is the caller of the row above it.");
    g_autoptr(CallTree) tree = call_tree_build(&request->query);
    result->whole = tree->nodes[0].total;
    CallerNode root = caller_tree_root(tree);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(PendingCaller));
    push_callers(pending, tree, &root, 0);
    for (bool has_pruned = false; pending->len;) {
        PendingCaller caller = g_array_index(pending, PendingCaller, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        if (view_prunes(request, result, caller.node.weight, &has_pruned))
            continue;
        const Function *function = function_set_get(tree->functions, caller.node.function);
        result_add_row(result, (Cell[]){{.integer = caller.depth},
                                        cell_text(function->name),
                                        cell_text(function->image),
                                        cell_count(caller.node.weight)});
        push_callers(pending, tree, &caller.node, caller.depth + 1);
    }
    g_free(root.climbers);
    return result;
}

const View callers_view = {
    .name = "callers",
    .doc = "from each busy function up through its callers",
    .build = build,
    .is_tree = true,
    .roles = BUILT_INTO_PAGE | BUILT_INTO_BROWSE,
};
