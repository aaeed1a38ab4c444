/* Turns the runtime's records of garbage collection into rows. */
#pragma once

#include "record/link/runtime_handler.h"

/* The first is for --gc. The second is for the spans of kymo.h without it, which need no preload. */
extern const RuntimeHandler gc_tracer_handler;
extern const RuntimeHandler gc_span_handler;
