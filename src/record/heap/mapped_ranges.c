/* Keeps the ranges in a tree, by their starts. */
#include "record/heap/mapped_ranges.h"

#include "base/search.h"

typedef struct MappedRange {
    uint64_t start;
    uint64_t end;
    uint64_t id;
} MappedRange;

static int compare_starts(const void *left, const void *right, void *unused)
{
    (void)unused;
    return compare_leading_key(left, right);
}

MappedRanges *mapped_ranges_new(void)
{
    return g_tree_new_full(compare_starts, NULL, g_free, NULL);
}

void mapped_ranges_add(MappedRanges *ranges, uint64_t start, uint64_t end, uint64_t id)
{
    if (start < end)
        g_tree_insert(ranges, g_memdup2(&(MappedRange){start, end, id}, sizeof(MappedRange)), NULL);
}

uint64_t mapped_ranges_cut(MappedRanges *ranges, uint64_t start, uint64_t end, uint64_t *id)
{
    GTreeNode *after = g_tree_lower_bound(ranges, &end);
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(ranges);
    MappedRange range = node ? *(const MappedRange *)g_tree_node_key(node) : (MappedRange){0};
    if (start >= end || range.end <= start)
        return 0;
    g_tree_remove(ranges, &range);
    mapped_ranges_add(ranges, range.start, start, range.id);
    mapped_ranges_add(ranges, end, range.end, range.id);
    *id = range.id;
    return MIN(end, range.end) - MAX(start, range.start);
}
