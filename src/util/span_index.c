/* Keeps each owner's spans in order of start. A search finds the last span that had begun, and if
 * that one has ended, follows the links to the spans around it. */
#include "util/span_index.h"

#include "base/search.h"

#include <stdlib.h>

typedef struct IndexedSpan {
    uint64_t start;
    uint64_t end;
    uint32_t value;
    union {
        uint32_t depth; /* until the spans are sorted */
        uint32_t outer; /* then, the last earlier span that ends later, counted from 1; or 0 */
    };
} IndexedSpan;

/* There can be millions of owners with one span each, and a GArray would triple their size. */
typedef struct SpanList {
    uint32_t count;
    IndexedSpan spans[]; /* has room up to the next power of two */
} SpanList;

struct SpanIndex {
    SpanOverlap overlap;
    GHashTable *lists; /* by owner */
};

SpanIndex *span_index_new(SpanOverlap overlap)
{
    SpanIndex index = {overlap, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&index, sizeof index);
}

void span_index_free(SpanIndex *index)
{
    g_hash_table_unref(index->lists);
    g_free(index);
}

void span_index_add(SpanIndex *index, uint64_t owner, uint64_t start, uint64_t end, uint32_t depth,
                    uint32_t value)
{
    void *key = GSIZE_TO_POINTER(owner);
    SpanList *list = g_hash_table_lookup(index->lists, key);
    size_t count = list ? list->count : 0;
    if (!(count & (count - 1))) {
        g_hash_table_steal(index->lists, key);
        list = g_realloc(list, sizeof *list + MAX(2 * count, 1) * sizeof *list->spans);
        g_hash_table_insert(index->lists, key, list);
    }
    list->spans[count] = (IndexedSpan){start, end, value, {depth}};
    list->count = (uint32_t)count + 1;
}

static int compare_spans(const void *left_pointer, const void *right_pointer)
{
    const IndexedSpan *left = left_pointer;
    const IndexedSpan *right = right_pointer;
    int order = compare_u64(left->start, right->start);
    return order ? order : compare_u64(left->depth, right->depth);
}

static void join_overlaps(SpanList *list)
{
    IndexedSpan *last = list->spans;
    for (uint32_t i = 1; i < list->count; i++) {
        if (list->spans[i].start <= last->end)
            last->end = MAX(last->end, list->spans[i].end);
        else
            *++last = list->spans[i];
    }
    list->count = (uint32_t)(last - list->spans) + 1;
}

/* Of the first `count` spans, returns the last that ends after `time`, counted from 1; or 0. */
static uint32_t last_ending_after(const SpanList *list, uint32_t count, uint64_t time)
{
    while (count && list->spans[count - 1].end <= time)
        count = list->spans[count - 1].outer;
    return count;
}

void span_index_finish(SpanIndex *index)
{
    GHashTableIter lists;
    g_hash_table_iter_init(&lists, index->lists);
    for (void *next; g_hash_table_iter_next(&lists, NULL, &next);) {
        SpanList *list = next;
        qsort(list->spans, list->count, sizeof *list->spans, compare_spans);
        if (index->overlap == SPANS_JOIN)
            join_overlaps(list);
        for (uint32_t i = 0; i < list->count; i++)
            list->spans[i].outer = last_ending_after(list, i, list->spans[i].end);
    }
}

SpanMatch span_index_find(const SpanIndex *index, uint64_t owner, uint64_t time)
{
    const SpanList *list = g_hash_table_lookup(index->lists, GSIZE_TO_POINTER(owner));
    if (!list)
        return (SpanMatch){0};
    size_t begun = count_at_most(list->spans, list->count, sizeof *list->spans, time);
    uint32_t found = last_ending_after(list, (uint32_t)begun, time);
    return (SpanMatch){found != 0, found ? list->spans[found - 1].value : 0, begun};
}
