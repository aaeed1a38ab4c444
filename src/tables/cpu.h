/* The table of CPU time. */
#pragma once

#include "tables/metric.h"

typedef enum SampledBy {
    SAMPLED_BY_NONE,
    SAMPLED_BY_PERF,
    SAMPLED_BY_TIMER,
    SAMPLED_BY_PTRACE,
    SAMPLED_BY_COUNT,
} SampledBy;

const char *sampler_name(SampledBy sampler);

enum {
    SAMPLE_TIME,
    SAMPLE_PROCESS,
    SAMPLE_THREAD,
    SAMPLE_CPU,
    SAMPLE_STACK,
    SAMPLE_WEIGHT,
    SAMPLE_SAMPLER,
};
extern const Table samples_table;

/* The default metric. */
extern const Metric cpu_metric;
