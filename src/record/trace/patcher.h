/* The machine's part of a plan: where a jump can go, and the stub that it leads to. */
#pragma once

#include "record/trace/targets.h"

/* Why a target is left alone. */
typedef enum PatchProblem {
    PATCH_FITS,
    PATCH_NO_FUNCTION, /* it has no name and may be a part of another, so nothing is said of it */
    PATCH_TOO_SHORT,
    PATCH_JUMPED_INTO,
    PATCH_UNMOVABLE,
    PATCH_ODD_FRAME,
    PATCH_KNOWS_CALLER,
    PATCH_RESOLVER,
    PATCH_CROWDED,
    PATCH_GO,
    PATCH_PROBLEM_COUNT,
} PatchProblem;

/* Returns why nothing can be traced on this machine, or NULL. */
const char *patcher_problem(void);

typedef struct Patcher Patcher;

Patcher *patcher_new(const ImageTargets *targets);
void patcher_free(Patcher *patcher);

/* Fills in all but the stub's probe and its zone's name. `index` is its place in the plan. */
PatchProblem patcher_make_stub(Patcher *patcher, const TraceTarget *target, size_t index,
                               Stub *stub);
