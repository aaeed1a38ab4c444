/* Rewrites stacks as the user wrote them: what a region or a task runs hangs under the stack that
 * opened it, and the frames of the OpenMP runtime are folded. */
#pragma once

#include "resolve/resolver.h"

/* Says that a thread's stack, past its outermost `depth` frames that are not the runtime's,
 * belongs under `base`. Zeroed, it leaves the stack where it is. */
typedef struct Graft {
    uint32_t base;
    uint32_t depth;
} Graft;

typedef struct Grafted {
    uint32_t stack;
    uint32_t site;      /* the same, up to the call into the runtime */
    bool is_in_runtime; /* the innermost frames are the runtime's, or were called by it */
} Grafted;

bool is_openmp_runtime(const char *path);

typedef struct Grafter Grafter;

Grafter *grafter_new(Resolver *resolver, bool keeps_frames);
void grafter_free(Grafter *grafter);

Grafted grafter_apply(Grafter *grafter, Graft graft, uint32_t stack);

/* Given the stack at which a thread begins a block, returns the depth for its Graft. */
uint32_t grafter_depth(Grafter *grafter, uint32_t stack);

/* For a thread that OpenMP does not know. Unlike the other results, this one may be leased. */
uint32_t grafter_fold(Grafter *grafter, uint32_t stack);
