/* Folded stacks: "root;...;leaf WEIGHT", a line for each distinct stack. */
#include "export/core/exporter.h"
#include "query/call_tree.h"
#include "util/printable.h"

typedef void LineVisitor(void *context, const char *stack, uint64_t weight);

typedef struct Pair {
    uint64_t weights[2];
} Pair;

typedef struct Pairs {
    GTree *by_stack;
    size_t side;
} Pairs;

static bool visit_lines(const Query *query, LineVisitor *visit, void *context, GError **error)
{
    g_autoptr(CallTree) tree = call_tree_build_at(query, GRAIN_NAME, false);
    if (!query_succeeded(query, error))
        return false;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    /* The format has no quoting, so a semicolon in a name, as in Rust's [u8; 4], must go. */
    for (uint32_t id = 0; id < function_set_count(tree->functions); id++)
        g_ptr_array_add(
            names, g_strdelimit(printable(function_set_get(tree->functions, id)->name), ";", ':'));

    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree gsize *line_lengths = g_new0(gsize, tree->node_count);
    int depth = 0;
    for (uint32_t at = 0; (at = call_tree_next(tree, at, true, &depth));) {
        const CallNode *node = &tree->nodes[at];
        g_string_truncate(line, line_lengths[node->parent]);
        if (node->parent)
            g_string_append_c(line, ';');
        line_lengths[at] = g_string_append(line, names->pdata[node->function])->len;
        if (node->self)
            visit(context, line->str, node->self);
    }
    return true;
}

static void print_line(void *out, const char *stack, uint64_t weight)
{
    fprintf(out, "%s %" G_GUINT64_FORMAT "\n", stack, weight);
}

bool export_folded(const Query *query, FILE *out, GError **error)
{
    return visit_lines(query, print_line, out, error);
}

static void add_to_pair(void *context, const char *stack, uint64_t weight)
{
    Pairs *pairs = context;
    Pair *pair = g_tree_lookup(pairs->by_stack, stack);
    if (!pair) {
        pair = g_new0(Pair, 1);
        g_tree_insert(pairs->by_stack, g_strdup(stack), pair);
    }
    pair->weights[pairs->side] += weight;
}

static int compare_stacks(const void *left, const void *right, void *unused)
{
    (void)unused;
    return strcmp(left, right);
}

static uint64_t mean_of(uint64_t sum, const Query *query)
{
    return (sum + query->recordings->len / 2) / query->recordings->len;
}

bool export_folded_difference(const Query *old, const Query *new, FILE *out, GError **error)
{
    g_autoptr(GTree) by_stack = g_tree_new_full(compare_stacks, NULL, g_free, g_free);
    if (!visit_lines(old, add_to_pair, &(Pairs){by_stack, 0}, error) ||
        !visit_lines(new, add_to_pair, &(Pairs){by_stack, 1}, error))
        return false;
    for (GTreeNode *node = g_tree_node_first(by_stack); node; node = g_tree_node_next(node)) {
        const Pair *pair = g_tree_node_value(node);
        fprintf(out, "%s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n",
                (const char *)g_tree_node_key(node), mean_of(pair->weights[0], old),
                mean_of(pair->weights[1], new));
    }
    return true;
}
