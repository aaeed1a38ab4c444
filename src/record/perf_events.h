/* Opens the perf events that follow the recorder's children, with the best settings that the
 * kernel allows. They start to count in a child when it calls exec. */
#pragma once

#include "record/options.h"
#include "record/perf_ring.h"

#include <glib.h>

/* Each processor has two rings. Mappings and tasks have their own, which wakes the recorder at
 * once, so that it opens files before they are deleted; nor are they lost when samples are. */
typedef enum RingRole { RING_SAMPLES, RING_TASKS, RING_ROLE_COUNT } RingRole;

typedef struct PerfEvents {
    PerfRing *rings; /* for each processor, one of each role in turn */
    size_t ring_count;
    uint64_t period_ns;
    size_t stack_bytes;
    bool sees_kernel;
    bool counts_losses; /* reading an event gives its count of lost records */
    bool has_build_ids;
} PerfEvents;

/* The error says why the kernel refuses, and what would make it agree. */
bool perf_events_open(PerfEvents *events, const RecordOptions *options, GError **error);
void perf_events_close(PerfEvents *events);

/* Returns how many records a ring has lost in all, or 0 if the kernel does not tell. */
uint64_t perf_events_lost(const PerfEvents *events, const PerfRing *ring);
