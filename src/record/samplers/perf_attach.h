/* Attaches perf's events to every thread of a running process. */
#pragma once

#include "record/samplers/perf_events.h"
#include "record/session/session.h"

/* `drain` must take in perf's records, so that threads that start meanwhile become known. */
bool perf_attach(Session *session, PerfEvents *events, void (*drain)(void *state, uint64_t time),
                 void *state, GError **error);
