/* Attaches perf's events to every thread of the running processes that are to be recorded. */
#pragma once

#include "record/samplers/perf_merger.h"

typedef struct PerfAttacher {
    Session *session;
    PerfEvents *events;
    PerfMerger *merger;
    GHashTable *refused; /* pids */
} PerfAttacher;

/* Attaches to those that are new. Each that refuses is a warning. Fails if none is recorded. */
bool perf_attach(PerfAttacher *attacher, GError **error);
