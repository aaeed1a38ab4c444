/* The open zones of one thread. A zone's row is written when it ends. */
#pragma once

#include "record/link/runtime_handler.h"

typedef struct ZoneStack ZoneStack;

ZoneStack *zone_stack_new(Writer *writer, const RuntimeEvent *event);

/* Ends the zones that are still open, as unfinished. */
void zone_stack_free(ZoneStack *zones, uint64_t time);

/* `depth` is the program's own count, from 1, which includes zones that were not recorded. */
void zone_stack_begin(ZoneStack *zones, uint64_t depth, const char *name, uint64_t time);

/* Ends the zones of this depth and deeper. */
void zone_stack_end(ZoneStack *zones, uint64_t depth, uint64_t time);

/* Writes the pieces of long zones up to `time`. */
void zone_stack_settle(ZoneStack *zones, uint64_t time);
