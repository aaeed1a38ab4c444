/* One row for each process and each thread, derived from the events of their lives. */
#pragma once

#include "query/scan/derived.h"
#include "tables/tasks.h"

extern const DerivedTable derived_processes;
extern const DerivedTable derived_threads;
