/* Which samples may be on the critical path, where that has blind waits: those whose waker is not known. */
#pragma once

#include "query/scan/scan.h"

typedef struct PathDoubt PathDoubt;

PathDoubt *path_doubt_new(Recording *recording);
void path_doubt_free(PathDoubt *doubt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathDoubt, path_doubt_free)

/* Takes a row of the path, in any order. */
void path_doubt_take(PathDoubt *doubt, const uint64_t *row);

/* Call it after the last row. Returns the wall time that the samples which are left stand for, or 0
 * if the path tells too little to weigh one sample above another. */
uint64_t path_doubt_narrow(PathDoubt *doubt);

/* Returns the share of a sample's weight that is a part of that time. */
double path_doubt_scale(const PathDoubt *doubt, const uint64_t *sample);

/* After that, visits the sleeps of the threads that the path's long blind waits seem to be for. */
typedef void SleepVisitor(void *context, const uint64_t *wait, uint64_t ns);
void path_doubt_visit_sleeps(const PathDoubt *doubt, SleepVisitor *visit, void *context);
