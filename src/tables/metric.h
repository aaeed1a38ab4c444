/* A metric says which rows to add up, by what weight, and on which stack to charge them. */
#pragma once

#include "tables/schema.h"

enum { MAX_METRIC_PARTS = 3 };

/* The `states` of a bool selector. */
enum { IF_FALSE = 1 << false, IF_TRUE = 1 << true };

/* Columns are given by name. */
typedef struct MetricPart {
    const Table *table;
    const char *stack;
    const char *weight; /* NULL: each row counts 1 */
    /* If not NULL, an enum or bool column: a row counts only if `states` has its value's bit. */
    const char *selector;
    uint64_t states;
} MetricPart;

typedef struct Metric {
    const char *name;
    const char *doc;
    const char *unit;   /* "ns", "bytes" or "" */
    const char *remedy; /* how to get a recording that has it */
    MetricPart parts[MAX_METRIC_PARTS];
    /* The setting, if any, that is above 0 where the metric is estimated from a sample. */
    const char *sampled_by;
} Metric;

/* Whether each row of the part lasts from its time for as long as its weight. */
static inline bool part_has_spans(const MetricPart *part)
{
    const RowShape *shape = &part->table->shape;
    return shape->length && !shape->ends_at_time && !g_strcmp0(part->weight, shape->length);
}
