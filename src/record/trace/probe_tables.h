/* Gives each static probe a table, and writes its rows. */
#pragma once

#include "record/link/runtime_handler.h"
#include "record/trace/probe_notes.h"

typedef struct ProbeTables ProbeTables;

ProbeTables *probe_tables_new(Writer *writer);
void probe_tables_free(ProbeTables *tables);

/* Returns the number of the probe's table, which it declares at the first call. */
uint32_t probe_tables_declare(ProbeTables *tables, const ProbeNote *note);

/* Takes a RECORD_TRACE_PROBE. */
void probe_tables_take(ProbeTables *tables, RuntimeEvent *event);
