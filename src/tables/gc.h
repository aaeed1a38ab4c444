/* The tables of garbage collections and their phases. */
#pragma once

#include "tables/schema.h"

enum { GC_TIME, GC_DURATION, GC_PROCESS, GC_THREAD, GC_COLLECTION };

enum {
    GC_STACK = GC_COLLECTION + 1,
    GC_COLLECTOR,
    GC_CAUSE,
    GC_GENERATION,
    GC_FINISHED,
    GC_BEFORE,
    GC_AFTER,
    GC_RECLAIMED,
    GC_COLUMN_COUNT,
};
extern const Table gc_table;

enum { GC_PHASE_NAME = GC_COLLECTION + 1 };
extern const Table gc_phases_table;
