/* The program's own events, and its marks, each in order of time. */
#pragma once

#include "analysis/facts/facts.h"

/* A mark has no fields. */
enum {
    EMITTED_THREAD,
    EMITTED_NAME,
    EMITTED_FIELDS, /* the texts end here */
    EMITTED_RECORDING,
    EMITTED_TIME,
    EMITTED_PID,
    EMITTED_TID,
    EMITTED_LABELS,
};

/* If the query's metric is one of the events, it gives only that one. */
extern const FactKind event_facts;
extern const FactKind mark_facts;
