/* The time that some spans cover in each thread of one recording. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct ThreadSpan {
    uint64_t thread;
    uint64_t start;
    uint64_t end;
} ThreadSpan;

/* Sorts an array of ThreadSpan, and joins those that overlap. Returns their length. */
uint64_t span_set_finish(GArray *spans);

/* Returns the first that ends after the moment in that thread, or NULL. */
const ThreadSpan *span_set_from(const GArray *spans, uint64_t thread, uint64_t time);

/* Returns the next of the same thread, or NULL. */
const ThreadSpan *span_set_next(const GArray *spans, const ThreadSpan *span);

/* Returns how much of a stretch of a thread's time they cover. */
uint64_t span_set_overlap(const GArray *spans, ThreadSpan stretch);
