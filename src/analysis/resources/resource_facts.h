/* The kernel's readings of what each process used. */
#pragma once

#include "analysis/facts/facts.h"
#include "tables/resources.h"

enum { USED_PROCESS, USED_COMMAND, USED_OWNER, USED_PID, USED_LABELS };

/* The values are the table's columns, but for these two. Its time counts from the start of its file. */
enum { USED_CPU = RESOURCE_PROCESS, USED_GONE = RESOURCE_READING };

extern const FactKind resource_facts;

/* The most that any one process had. */
uint64_t resource_peak_resident(Recording *recording);
