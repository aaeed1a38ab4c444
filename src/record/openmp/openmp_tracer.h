/* Turns the runtime's OpenMP records into rows, and puts other sources' stacks in their regions. */
#pragma once

#include "record/link/runtime_handler.h"

extern const RuntimeHandler openmp_tracer_handler;

typedef struct OmpTracer OmpTracer;

/* Returns a thread's present stack as the user wrote it. `thread` is an id. */
uint32_t openmp_place_stack(OmpTracer *tracer, uint32_t thread, uint32_t stack);

/* Takes a CPU sample, whose stack was the last to be placed for its thread. */
void openmp_take_sample(OmpTracer *tracer, uint32_t thread, uint64_t time, uint32_t stack,
                        uint64_t weight_ns);
