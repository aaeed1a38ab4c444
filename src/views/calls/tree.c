/* The tree view: calls from the roots down, the heaviest first. */
#include "query/call_tree.h"
#include "views/core/view.h"

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    const char *unit = request->query.metric->unit;
    const ResultColumn columns[] = {
        {"depth", CELL_INTEGER, .look = LOOK_DEPTH},
        {"function", CELL_TEXT},
        {"image", CELL_TEXT, .look = LOOK_MINOR},
        {"total", CELL_INTEGER, unit, LOOK_SHARE | LOOK_BAR},
        {"self", CELL_INTEGER, unit, LOOK_SHARE},
    };
    Result *result = result_new(WITH_COUNT(columns));
    result_add_note(result, "A row with no branch mark is called by the row above it.");
    g_autoptr(CallTree) tree = call_tree_build(&request->query);
    result->whole = tree->nodes[0].total;
    bool has_pruned = false;
    bool is_shown = true;
    int depth = -1;
    for (uint32_t at = 0; (at = call_tree_next(tree, at, is_shown, &depth));) {
        const CallNode *node = &tree->nodes[at];
        const Function *function = function_set_get(tree->functions, node->function);
        is_shown = !view_prunes(request, result, node->total, &has_pruned);
        if (is_shown)
            result_add_row(result, (Cell[]){{.integer = depth},
                                            cell_text(function->name),
                                            cell_text(function->image),
                                            cell_count(node->total),
                                            cell_count(node->self)});
    }
    return result;
}

const View tree_view = {
    .name = "tree",
    .doc = "calls from the top down",
    .build = build,
    .is_tree = true,
    .roles = BUILT_INTO_PAGE | BUILT_INTO_BROWSE,
};
