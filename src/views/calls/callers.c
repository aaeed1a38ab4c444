/* The callers view: from each function that has weight of its own, up through its callers.
 * The inverted tree can be far larger than the call tree, so only the rows shown are made. */
#include "base/search.h"
#include "query/call_tree.h"
#include "views/core/view.h"

#include <stdlib.h>

/* Some weight of a leaf, on its way up the call tree. */
typedef struct Climber {
    uint64_t function; /* that of `node`, or AT_TOP */
    uint32_t node;
    uint64_t weight;
} Climber;

#define AT_TOP UINT64_MAX

/* A row to come: climbers that have come up through the same functions. */
typedef struct Group {
    uint64_t weight;
    Climber *climbers;
    size_t count;
    int depth;
} Group;

static int compare_groups(const void *left_pointer, const void *right_pointer)
{
    const Group *left = left_pointer;
    const Group *right = right_pointer;
    int order = compare_u64(left->weight, right->weight);
    return order ? order : compare_u64(right->climbers->function, left->climbers->function);
}

/* Splits climbers by function, and pushes the groups so that the heaviest comes off first. */
static void push_groups(GArray *pending, Climber *climbers, size_t count, int depth)
{
    qsort(climbers, count, sizeof *climbers, compare_leading_key);
    guint first = pending->len;
    for (size_t i = 0; i < count && climbers[i].function != AT_TOP; i++) {
        if (i == 0 || climbers[i].function != climbers[i - 1].function)
            g_array_append_vals(pending, &(Group){.climbers = &climbers[i], .depth = depth}, 1);
        Group *group = &g_array_index(pending, Group, pending->len - 1);
        group->weight += climbers[i].weight;
        group->count++;
    }
    if (pending->len > first)
        qsort(&g_array_index(pending, Group, first), pending->len - first, sizeof(Group),
              compare_groups);
}

static void climb(const CallTree *tree, const Group *group)
{
    for (Climber *climber = group->climbers; climber < group->climbers + group->count; climber++) {
        climber->node = tree->nodes[climber->node].parent;
        climber->function = climber->node ? tree->nodes[climber->node].function : AT_TOP;
    }
}

Result *build_callers_view(const ViewRequest *request, GError **error)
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
    g_autoptr(CallTree) tree = call_tree_build(&request->query, TREE_FOLDS_RECURSION);
    result->whole = tree->nodes[0].total;
    g_autofree Climber *climbers = g_new(Climber, tree->node_count);
    size_t count = 0;
    for (uint32_t at = 1; at < tree->node_count; at++)
        if (tree->nodes[at].self)
            climbers[count++] = (Climber){tree->nodes[at].function, at, tree->nodes[at].self};

    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Group));
    push_groups(pending, climbers, count, 0);
    for (bool has_pruned = false; pending->len;) {
        Group group = g_array_index(pending, Group, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        if (view_prunes(request, result, group.weight, &has_pruned))
            continue;
        const Function *function =
            function_set_get(tree->functions, (uint32_t)group.climbers->function);
        result_add_row(result, (Cell[]){{.integer = group.depth},
                                        cell_text(function->name),
                                        cell_text(function->image),
                                        cell_count(group.weight)});
        climb(tree, &group);
        push_groups(pending, group.climbers, group.count, group.depth + 1);
    }
    return result;
}
