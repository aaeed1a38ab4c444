/* The half of the OpenMP tracer that takes the runtime's records. Private to the tracer. */
#pragma once

#include "record/link/built_in_runtimes.h"
#include "record/link/runtime_handler.h"
#include "record/openmp/openmp_team.h"

typedef struct OmpTracer {
    OmpBooks books;
    Stitcher *stitcher;
    GHashTable *threads; /* by id */
    BuiltInRuntimes *built_in;
    uint32_t wait_frames[OMP_WAIT_KIND_COUNT];
    uint64_t settle_time;
    bool keeps_frames;
} OmpTracer;

/* As in RuntimeHandler; `state` is the tracer. */
void openmp_take_event(void *state, RuntimeEvent *event);
void openmp_forget_process(void *state, void *process_state);
