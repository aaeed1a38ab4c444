/* The functions view: each function's own weight, and its total with its callees. */
#include "query/call_tree.h"
#include "views/view.h"

enum { FUNCTION, IMAGE, SELF, TOTAL, FILE_NAME };

typedef struct Sum {
    uint64_t self;
    uint64_t total;
    uint32_t open_calls; /* how often it is on the path to the current node */
} Sum;

/* A function's total counts only its outermost calls, so that recursion counts once. */
static void add_up(const CallTree *tree, Sum *sums)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
    int depth = -1;
    for (uint32_t at = 0; (at = call_tree_next(tree, at, true, &depth));) {
        for (; path->len > (guint)depth; g_array_set_size(path, path->len - 1))
            sums[g_array_index(path, uint32_t, path->len - 1)].open_calls--;
        const CallNode *node = &tree->nodes[at];
        Sum *sum = &sums[node->function];
        sum->self += node->self;
        sum->total += sum->open_calls++ ? 0 : node->total;
        g_array_append_val(path, node->function);
    }
}

Result *build_functions_view(const ViewRequest *request, GError **error)
{
    (void)error;
    const char *unit = request->query.metric->unit;
    const ResultColumn columns[] = {
        [FUNCTION] = {"function", CELL_TEXT},
        [IMAGE] = {"image", CELL_TEXT, .look = LOOK_MINOR},
        [SELF] = {"self", CELL_INTEGER, unit, LOOK_SHARE | LOOK_BAR},
        [TOTAL] = {"total", CELL_INTEGER, unit, LOOK_SHARE},
        [FILE_NAME] = {"file", CELL_TEXT, .look = LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(CallTree) tree = call_tree_build(&request->query, TREE_FOLDS_RECURSION);
    result->whole = tree->nodes[0].total;
    size_t count = function_set_count(tree->functions);
    g_autofree Sum *sums = g_new0(Sum, count);
    add_up(tree, sums);
    for (uint32_t id = 0; id < count; id++) {
        const Function *function = function_set_get(tree->functions, id);
        result_add_row(result, (Cell[]){cell_text(function->name), cell_text(function->image),
                                        cell_count(sums[id].self), cell_count(sums[id].total),
                                        cell_text(function->declared_in)});
    }
    static const size_t order[] = {SELF, TOTAL, FUNCTION, IMAGE};
    result_sort(result, WITH_COUNT(order));
    return result;
}
