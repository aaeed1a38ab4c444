/* The metrics of a perf.data file: one for each event, of which the first clock is cpu. */
#pragma once

#include "import/perf_file.h"

/* The columns that an event has beside those of a sample, unless it is a clock. */
enum { ACCESS_ADDRESS = FIRST_EXTRA_COLUMN, ACCESS_LATENCY };

bool perf_event_is_clock(const struct perf_event_attr *attr);

/* Gives each PerfEvent its metrics. */
void perf_metrics_declare(Import *import, GArray *events);

/* Adds a row to each metric of an event. */
void perf_metrics_add(const PerfEvent *event, const uint64_t *row);
