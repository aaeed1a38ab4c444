/* Folded stacks: "root;...;leaf WEIGHT", a line for each distinct stack. */
#include "export/exporter.h"
#include "format/printable.h"
#include "query/call_tree.h"

bool export_folded(const Query *query, FILE *out, GError **error)
{
    (void)error;
    g_autoptr(CallTree) tree = call_tree_build(query, TREE_BY_NAME_ALONE);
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
            fprintf(out, "%s %" G_GUINT64_FORMAT "\n", line->str, node->self);
    }
    return true;
}
