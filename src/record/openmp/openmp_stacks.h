/* Rewrites stacks as the user wrote them: what a region or a task runs hangs under the stack that
 * opened it, and the frames of the OpenMP runtime are folded. */
#pragma once

#include "stacks/resolver.h"

/* Says that a thread's stack, past its outermost `depth` frames that are not the runtime's,
 * belongs under `base`. Zeroed, it leaves the stack where it is. */
typedef struct Stitch {
    uint32_t base;
    uint32_t depth;
} Stitch;

typedef struct Stitched {
    uint32_t stack;
    uint32_t site;      /* the same, up to the call into the runtime */
    bool is_in_runtime; /* the innermost frames are the runtime's, or were called by it */
} Stitched;

bool is_openmp_runtime(const char *path);

typedef struct Stitcher Stitcher;

Stitcher *stitcher_new(Resolver *resolver, bool keeps_frames);
void stitcher_free(Stitcher *stitcher);

Stitched stitcher_apply(Stitcher *stitcher, Stitch stitch, uint32_t stack);

/* Given the stack at which a thread begins a block, returns the depth for its Stitch. */
uint32_t stitcher_depth(Stitcher *stitcher, uint32_t stack);

/* For a thread that OpenMP does not know. Unlike the other results, this one may be leased. */
uint32_t stitcher_fold(Stitcher *stitcher, uint32_t stack);
