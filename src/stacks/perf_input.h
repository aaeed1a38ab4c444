/* Hands perf's records to the tasks and the resolver, from a live ring or from a file. */
#pragma once

#include "perf/sample.h"
#include "perf/side_band.h"
#include "stacks/tasks.h"

/* Applies a record of a name, a fork or an exit, and passes over any other. */
void tasks_take_perf_record(Tasks *tasks, const PerfRecord *record, uint64_t time);

/* The event points into the mapping. */
MapEvent map_event_of_perf(const PerfMapping *mapping, uint64_t time);

/* Returns false unless the sample has the program's registers and a copy of its stack. */
bool raw_sample_of_perf(const struct perf_event_attr *attr, const PerfSample *sample,
                        RawSample *raw);
