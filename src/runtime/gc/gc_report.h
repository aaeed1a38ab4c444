/* What every collector tells the recorder. A collection ends in the thread that began it. */
#pragma once

#include "channel/gc_records.h"
#include "runtime/runtime.h"

/* Any text may be NULL. All are async-signal-safe. */
void gc_report_begin(GcRecord record, const char *collector, const char *cause);

/* Ends the phase before. With no name, no other begins. */
void gc_report_phase(const char *name);

void gc_report_end(GcRecord record);
