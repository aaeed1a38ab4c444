/* The samples of each recorded counter, by the function that they landed in. */
#pragma once

#include "analysis/facts/leaf_labels.h"

enum { MAX_SHOWN_COUNTERS = 16 };

typedef struct ShownCounters {
    const Metric *metrics[MAX_SHOWN_COUNTERS];
    size_t count;
} ShownCounters;

/* Fails if there are none, or if a recording lacks one. */
bool counters_find(const Query *query, ShownCounters *counters, GError **error);

/* Its labels are those of leaf_labels.h, and it has a value for each of those counters. */
extern const FactKind counter_facts;
