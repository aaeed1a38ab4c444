/* Opens the perf events that follow the program, with the best settings that the kernel allows.
 * They start to count in a child of the recorder when it calls exec, or else in the threads that
 * they are told to follow. */
#pragma once

#include "perf/ring.h"
#include "record/counters/counters.h"
#include "record/session/options.h"

#include <glib.h>

/* Each processor has a ring for each role. Mappings and tasks have their own, which wakes the
 * recorder at once, so that it opens files before they are deleted; nor are they lost when samples
 * are. Each counter has a role too. */
typedef enum RingRole { RING_SAMPLES, RING_TASKS, RING_FIRST_COUNTER } RingRole;

typedef struct PerfEvents {
    PerfRing *rings; /* for each processor, one of each role in turn */
    size_t ring_count;
    size_t role_count;
    struct perf_event_attr *attributes; /* by role */
    const GPtrArray *counters;
    GArray *followers;  /* descriptors: for each followed thread, one for each ring, or -1 */
    uint64_t period_ns; /* 0: switches, but no samples */
    size_t stack_bytes;
    size_t counter_stack_bytes;
    bool sees_kernel;
    bool counts_losses;     /* reading an event gives its count of lost records */
    bool has_frame_chains;  /* see frame_chains.h */
    int64_t time_offset_ns; /* from the times in its records to the recorder's clock */
    bool *is_lacking;       /* by ring: its processor has no such counter */
} PerfEvents;

/* `counters` may be NULL. The error says why the kernel refuses, and what would make it agree. */
bool perf_events_open(PerfEvents *events, const RecordOptions *options, uint64_t period_ns,
                      const GPtrArray *counters, GError **error);
void perf_events_close(PerfEvents *events);

/* Returns how long the rings of samples can be left, with room to spare for a late drain. */
uint64_t perf_events_rest_ns(const PerfEvents *events);

/* Follows a running thread, and those that it goes on to start. Returns 0 or an errno. */
int perf_events_follow(PerfEvents *events, pid_t tid);

/* What the events of one ring have counted in all. */
typedef struct PerfTotals {
    uint64_t value;
    uint64_t running_ns; /* for which they counted */
    uint64_t lost;       /* records; 0 if the kernel does not tell */
} PerfTotals;

PerfTotals perf_events_totals(const PerfEvents *events, size_t ring);
