/* The butterfly view: the callers and callees of a function, or of a chain of calls.
 * Only the outermost match on a stack counts, so each wing adds up to the total. */
#include "base/search.h"
#include "query/call_tree.h"
#include "util/failure.h"
#include "views/core/view.h"

typedef enum Wing { CALLERS, CALLEES } Wing;

typedef struct Neighbour {
    uint64_t weight;
    uint32_t function;
} Neighbour;

static bool is_named(const CallTree *tree, uint32_t function, const char *name)
{
    FrameName own = function_as_name(function_set_get(tree->functions, function));
    return function_has_name(&own, name);
}

/* Gives the caller of the chain that ends at `node`, if one does. */
static bool ends_chain(const CallTree *tree, uint32_t node, const GPtrArray *chain,
                       uint32_t *caller)
{
    for (guint i = chain->len; i-- > 0; node = tree->nodes[node].parent)
        if (!node || !is_named(tree, tree->nodes[node].function, chain->pdata[i]))
            return false;
    *caller = node;
    return true;
}

static bool check_names(const CallTree *tree, const GPtrArray *chain, GError **error)
{
    uint32_t count = (uint32_t)function_set_count(tree->functions);
    for (guint i = 0; count && i < chain->len; i++) {
        g_autoptr(GPtrArray) known = g_ptr_array_new();
        for (uint32_t id = 0; id < count && !is_named(tree, id, chain->pdata[i]); id++)
            g_ptr_array_add(known, (void *)function_set_get(tree->functions, id)->name);
        if (known->len == count)
            return view_fail_function(chain->pdata[i], "weight", known, error);
    }
    return true;
}

static int compare_neighbours(const void *left, const void *right)
{
    return -compare_leading_key(left, right);
}

static void add_row(Result *result, const char *role, const char *name, const char *image,
                    uint64_t weight)
{
    result_add_row(
        result, (Cell[]){cell_text(role), cell_text(name), cell_text(image), cell_count(weight)});
}

/* `weights` is by function, and has one more at its end for what has no function. */
static void add_wing(Result *result, const CallTree *tree, Wing wing, const uint64_t *weights)
{
    uint32_t count = (uint32_t)function_set_count(tree->functions);
    g_autoptr(GArray) neighbours = g_array_new(false, false, sizeof(Neighbour));
    for (uint32_t id = 0; id <= count; id++)
        if (weights[id])
            g_array_append_vals(neighbours, &(Neighbour){weights[id], id}, 1);
    g_array_sort(neighbours, compare_neighbours);
    const Function none = {wing == CALLERS ? "[root]" : "[self]", ""};
    for (guint i = 0; i < neighbours->len; i++) {
        Neighbour neighbour = g_array_index(neighbours, Neighbour, i);
        const Function *function = neighbour.function < count
                                       ? function_set_get(tree->functions, neighbour.function)
                                       : &none;
        add_row(result, wing == CALLERS ? "caller" : "callee", function->name, function->image,
                neighbour.weight);
    }
}

static Result *build(const ViewRequest *request, GError **error)
{
    const GPtrArray *chain = request->functions;
    if (!chain) {
        fail_as(error, FAILURE_MISUSE,
                "the butterfly view needs --function NAME; repeat it for a chain of calls");
        return NULL;
    }
    g_autoptr(CallTree) tree = call_tree_build(&request->query);
    if (!request->is_one_of_many && !check_names(tree, chain, error))
        return NULL;
    size_t count = function_set_count(tree->functions);
    g_autofree uint64_t *callers = g_new0(uint64_t, count + 1);
    g_autofree uint64_t *callees = g_new0(uint64_t, count + 1);
    const CallNode *nodes = tree->nodes;
    uint64_t total = 0;
    const char *image = "";
    bool is_match = false;
    int depth = 0;
    for (uint32_t at = 0, caller; (at = call_tree_next(tree, at, !is_match, &depth));) {
        is_match = ends_chain(tree, at, chain, &caller);
        if (!is_match)
            continue;
        total += nodes[at].total;
        image = function_set_get(tree->functions, nodes[at].function)->image;
        callers[caller ? nodes[caller].function : count] += nodes[at].total;
        callees[count] += nodes[at].self;
        for (uint32_t child = nodes[at].first_child; child; child = nodes[child].next_sibling)
            callees[nodes[child].function] += nodes[child].total;
    }
    const ResultColumn columns[] = {
        {"role", CELL_TEXT, .look = LOOK_SECTION},
        {"function", CELL_TEXT},
        {"image", CELL_TEXT, .look = LOOK_MINOR},
        {"total", CELL_INTEGER, request->query.metric->unit, LOOK_SHARE | LOOK_BAR},
    };
    Result *result = result_new(WITH_COUNT(columns));
    result->whole = nodes[0].total;
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint i = 0; i < chain->len; i++)
        g_string_append_printf(name, "%s%s", i ? " > " : "", (const char *)chain->pdata[i]);
    add_wing(result, tree, CALLERS, callers);
    add_row(result, "focus", name->str, image, total);
    add_wing(result, tree, CALLEES, callees);
    return result;
}

const View butterfly_view = {
    .name = "butterfly",
    .doc = "the callers and callees of --function, or of a chain of them",
    .build = build,
    .is_tree = true,
    .options = TAKES_FUNCTION,
    .roles = BUILT_INTO_PAGE,
};
