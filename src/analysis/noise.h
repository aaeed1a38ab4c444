/* Decides whether two sets of runs differ by more than their noise. See docs/comparing.md. */
#pragma once

#include "query/query.h"

/* One quantity over the runs of one side. A run that lacks it adds nothing. */
typedef struct RunSums {
    double sum;
    double squares;
} RunSums;

typedef struct Side {
    size_t run_count;
    double quantum; /* the weight that one sample stands for; 0 if the metric is exact */
} Side;

static inline void run_sums_add(RunSums *sums, double value)
{
    sums->sum += value;
    sums->squares += value * value;
}

Side side_of(const Query *query);

/* Returns how far the two means may lie apart by chance alone. */
double noise_bound(RunSums old, Side old_side, RunSums new, Side new_side);
