/* Finds the span of time that an owner, such as a thread, was in at a moment. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct SpanIndex SpanIndex;

typedef enum SpanOverlap {
    SPANS_NEST, /* the one that began last is found; of those that began together, the deepest */
    SPANS_JOIN, /* they become one span, so only `is_inside` has a meaning */
} SpanOverlap;

typedef struct SpanMatch {
    bool is_inside;
    uint32_t value; /* of the span that covers the moment, or 0 */
    size_t begun;   /* how many of the owner's spans had begun by then */
} SpanMatch;

SpanIndex *span_index_new(SpanOverlap overlap);
void span_index_free(SpanIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpanIndex, span_index_free)

/* Spans may come in any order. `end` is not a part of the span. */
void span_index_add(SpanIndex *index, uint64_t owner, uint64_t start, uint64_t end, uint32_t depth,
                    uint32_t value);

/* Call it once, after the last span is added and before the first search. */
void span_index_finish(SpanIndex *index);

SpanMatch span_index_find(const SpanIndex *index, uint64_t owner, uint64_t time);
