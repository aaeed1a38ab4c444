/* What the hooks on libgomp and the tool for libomp both tell the recorder. */
#pragma once

#include "channel/openmp/records.h"
#include "runtime/runtime.h"

/* Returns a key for a region or a task. */
uint64_t omp_new_key(void);

void omp_report(RecordKind kind, uint64_t subject, uint64_t detail);
void omp_report_with_stack(RecordKind kind, uint64_t subject, uint64_t detail);

/* Call once a lock has been had, with the runtime_now of the request. Only a wait is reported. */
void omp_report_lock(OmpWaitKind kind, uint64_t asked_ticks);

/* Whether libomp has taken kymo's tool. */
bool omp_tool_is_in_place(void);

ALWAYS_INLINE uint64_t omp_place_in_team(uint64_t number, uint64_t team_size)
{
    return team_size << 32 | number;
}
