/* The open zones of one thread: the program's own, traced calls, and those between two probes. A zone's row is
 * written when it ends. */
#pragma once

#include "channel/trace/plan.h"
#include "record/events/call_totals.h"
#include "record/link/runtime_handler.h"

typedef struct ZoneStack ZoneStack;

ZoneStack *zone_stack_new(const Session *session, CallTotals *totals, const RuntimeEvent *event);

/* Ends the zones that are still open, as unfinished. */
void zone_stack_free(ZoneStack *zones, uint64_t time);

/* `depth` is the program's own count, from 1, which includes zones that were not recorded. */
void zone_stack_begin(ZoneStack *zones, uint64_t depth, const char *name, uint64_t time);

/* Ends the program's own zones of this depth and deeper. */
void zone_stack_end(ZoneStack *zones, uint64_t depth, uint64_t time);

/* Takes a record of any RECORD_CALL_ kind. */
void zone_stack_take_call(ZoneStack *zones, RecordKind kind, CallRecord call, uint64_t time);

/* As a handler's take_run, for the starts and ends of calls. */
size_t zone_stack_take_run(ZoneStack *zones, RecordRun *run);

/* Writes the pieces of long zones up to `time`, and the sums of brief calls. */
void zone_stack_settle(ZoneStack *zones, uint64_t time);
