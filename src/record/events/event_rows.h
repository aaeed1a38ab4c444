/* Turns each RECORD_EVENT into a row of its event's table. */
#pragma once

#include "record/events/event_catalog.h"
#include "record/link/runtime_handler.h"
#include "util/id_map.h"

/* `interned` leads from the program's hash of a string to its id. Returns false for a record that
 * makes no sense. */
bool event_rows_take(EventCatalog *catalog, IdMap *interned, RuntimeEvent *event);

/* Takes the run's first records, for as long as they are of one frequent event that has only
 * numbers. Returns their size. */
size_t event_rows_take_run(EventCatalog *catalog, RecordRun *run);
