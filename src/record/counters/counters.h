/* The counters that the user asks for, checked against what the kernel will count. */
#pragma once

#include "record/counters/counter_names.h"
#include "tables/counters.h"

enum { MAX_COUNTERS = 16 };

typedef struct Counter {
    char *name; /* as it was typed, without its period */
    uint64_t period;
    struct perf_event_attr encoding;
    CounterTable table;
    uint64_t sampled; /* how much of its count is in rows */
} Counter;

void counter_free(void *pointer);

/* Adds a Counter for each item of a list such as "cycles,page-faults/10". `list` may be NULL. */
bool counters_parse(const char *list, GPtrArray *counters, GError **error);

/* Makes an event count this counter, and sample its data's address, latency and source. */
void counter_configure(const Counter *counter, struct perf_event_attr *attributes);

/* Returns the CounterName of each counter that this user can record here, or NULL. */
GArray *counters_available(GError **error);

/* Whether the processor's own counters can be had. */
bool counters_have_hardware(void);
