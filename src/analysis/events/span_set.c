/* A sorted array, and a binary search. */
#include "analysis/events/span_set.h"

#include "base/search.h"

static int compare_spans(const void *left_pointer, const void *right_pointer)
{
    const ThreadSpan *left = left_pointer;
    const ThreadSpan *right = right_pointer;
    return left->thread != right->thread ? compare_u64(left->thread, right->thread)
                                         : compare_u64(left->start, right->start);
}

uint64_t span_set_finish(GArray *spans)
{
    g_array_sort(spans, compare_spans);
    ThreadSpan *all = (void *)spans->data;
    guint kept = 0;
    for (guint i = 0; i < spans->len; i++) {
        if (kept && all[i].thread == all[kept - 1].thread && all[i].start < all[kept - 1].end)
            all[kept - 1].end = MAX(all[kept - 1].end, all[i].end);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(spans, kept);
    uint64_t length_ns = 0;
    for (guint i = 0; i < kept; i++)
        length_ns += all[i].end - all[i].start;
    return length_ns;
}

const ThreadSpan *span_set_from(const GArray *spans, uint64_t thread, uint64_t time)
{
    const ThreadSpan *all = (const void *)spans->data;
    size_t first = 0;
    for (size_t end = spans->len; first < end;) {
        size_t middle = (first + end) / 2;
        if (all[middle].thread < thread ||
            (all[middle].thread == thread && all[middle].end <= time))
            first = middle + 1;
        else
            end = middle;
    }
    return first < spans->len && all[first].thread == thread ? &all[first] : NULL;
}

const ThreadSpan *span_set_next(const GArray *spans, const ThreadSpan *span)
{
    return span + 1 < &g_array_index(spans, ThreadSpan, spans->len) &&
                   span[1].thread == span->thread
               ? span + 1
               : NULL;
}

uint64_t span_set_overlap(const GArray *spans, ThreadSpan stretch)
{
    uint64_t overlap_ns = 0;
    for (const ThreadSpan *span = span_set_from(spans, stretch.thread, stretch.start);
         span && span->start < stretch.end; span = span_set_next(spans, span))
        overlap_ns += MIN(span->end, stretch.end) - MAX(span->start, stretch.start);
    return overlap_ns;
}
