/* Works out from the rows' depths which of them have siblings, and draws the guides. */
#include "ui/tree_guides.h"

/* Past this many forks, the outer guides give way to a count. */
enum { MAX_GUIDES = 16 };

typedef struct Siblings {
    bool has_elder;
    bool has_younger;
} Siblings;

static size_t depth_at(const Result *result, size_t row, size_t depth_column)
{
    return (size_t)result_row(result, row)[depth_column].integer;
}

static Siblings *find_siblings(const Result *result, size_t depth_column)
{
    Siblings *siblings = g_new0(Siblings, result_row_count(result));
    g_autoptr(GArray) path = g_array_new(false, true, sizeof(size_t));
    for (size_t row = 0; row < result_row_count(result); row++) {
        size_t depth = depth_at(result, row, depth_column);
        siblings[row].has_elder = depth < path->len;
        if (siblings[row].has_elder)
            siblings[g_array_index(path, size_t, depth)].has_younger = true;
        g_array_index(g_array_set_size(path, (guint)depth + 1), size_t, depth) = row;
    }
    return siblings;
}

/* `forks` has a byte for each fork above the row: whether it has more branches to come. */
static char *draw(const GString *forks, bool is_branch, bool has_unicode)
{
    static const char *const glyphs[2][2][2] = {{{"  ", "| "}, {"`-", "|-"}},
                                                {{"  ", "│ "}, {"└ ", "├ "}}};
    GString *guide = g_string_new(NULL);
    size_t first = forks->len > MAX_GUIDES
                       ? (forks->len - 1) / (MAX_GUIDES / 2) * (MAX_GUIDES / 2) - MAX_GUIDES / 2
                       : 0;
    if (first)
        g_string_append_printf(guide, "+%zu ", first);
    for (size_t i = first; i < forks->len; i++)
        g_string_append(guide,
                        glyphs[has_unicode][is_branch && i + 1 == forks->len][forks->str[i] != 0]);
    return g_string_free(guide, false);
}

GPtrArray *tree_guides(const Result *result, size_t depth_column, bool has_unicode)
{
    g_autofree Siblings *siblings = find_siblings(result, depth_column);
    g_autoptr(GString) forks = g_string_new(NULL);
    g_autoptr(GArray) forks_above = g_array_set_size(g_array_new(false, true, sizeof(gsize)), 1);
    GPtrArray *guides = g_ptr_array_new_with_free_func(g_free);
    for (size_t row = 0; row < result_row_count(result); row++) {
        size_t depth = depth_at(result, row, depth_column);
        g_array_set_size(forks_above, (guint)depth + 2);
        g_string_truncate(forks, g_array_index(forks_above, gsize, depth));
        bool is_branch = siblings[row].has_elder || siblings[row].has_younger;
        if (is_branch)
            g_string_append_c(forks, (char)siblings[row].has_younger);
        g_array_index(forks_above, gsize, depth + 1) = forks->len;
        g_ptr_array_add(guides, draw(forks, is_branch, has_unicode));
    }
    return guides;
}
