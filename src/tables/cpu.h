/* The table of CPU time. */
#pragma once

#include "tables/metric.h"

enum { SAMPLE_TIME, SAMPLE_PROCESS, SAMPLE_THREAD, SAMPLE_CPU, SAMPLE_STACK, SAMPLE_WEIGHT };
extern const Table samples_table;

/* The default metric. */
extern const Metric cpu_metric;
