/* kymo does not patch code on this architecture. */
#include "record/trace/patcher.h"

const char *patcher_problem(void)
{
    return "kymo patches functions only on x86-64; give the program zones with kymo.h";
}

Patcher *patcher_new(const ImageTargets *targets)
{
    (void)targets;
    return NULL;
}

void patcher_free(Patcher *patcher)
{
    (void)patcher;
}

PatchProblem patcher_make_stub(Patcher *patcher, const TraceTarget *target, size_t index,
                               Stub *stub)
{
    (void)patcher, (void)target, (void)index, (void)stub;
    return PATCH_UNMOVABLE;
}
