/* Merges perf's rings by time, and turns their records into tasks, samples and switches. It makes no
 * call to perf, so the rings may be any memory that holds records. */
#pragma once

#include "record/samplers/perf_events.h"
#include "record/session/session.h"

typedef struct PerfMerger PerfMerger;

/* `events` must outlive it. */
PerfMerger *perf_merger_new(Session *session, PerfEvents *events);

/* Warns of what the kernel held back, and frees it. */
void perf_merger_finish(PerfMerger *merger);

/* Takes the records up to `time`. One of them may still be on its way, but none that another one
 * depends on: whatever caused a record was written before that record's time was read. */
void perf_merger_read_until(PerfMerger *merger, uint64_t time);

/* The kernel reports a loss in a ring only along with a later record. This takes its final count. */
void perf_merger_take_total_loss(PerfMerger *merger, size_t ring, uint64_t lost, uint64_t time);
