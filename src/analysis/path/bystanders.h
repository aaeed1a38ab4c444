/* Finds the threads that woke no one, where no edges tell who did. */
#pragma once

#include "query/scan/scan.h"

/* Returns a set of thread ids. Only what happens up to `until` counts. */
GHashTable *bystanders_find(Recording *recording, uint64_t until, uint64_t wall_ns);
