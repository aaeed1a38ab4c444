/* Turns the samples of counters into rows, which add up to the kernel's counts. */
#pragma once

#include "perf/sample.h"
#include "record/samplers/perf_events.h"
#include "record/session/session.h"

void perf_counters_declare(Session *session);

void perf_counters_take(Session *session, Counter *counter, const Thread *thread, uint64_t time,
                        const PerfSample *sample, uint32_t stack);

/* Adds a row for what each counter has counted, and no sample stands for. */
void perf_counters_finish(Session *session, const PerfEvents *events, uint64_t time);

/* `bits` is a sample's perf_mem_data_src. */
DataSource data_source_of(uint64_t bits);
