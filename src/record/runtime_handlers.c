/* The list of the handlers of the runtime's records. */
#include "languages/java/record/java_tracer.h"
#include "record/events/event_tracer.h"
#include "record/gc/gc_tracer.h"
#include "record/heap/heap_tracer.h"
#include "record/io/io_tracer.h"
#include "record/link/runtime_handler.h"
#include "record/locks/lock_tracer.h"
#include "record/openmp/openmp_tracer.h"
#include "record/samplers/timer_sampler.h"

const RuntimeHandler *const all_runtime_handlers[] = {
    &timer_sampler_handler, &heap_tracer_handler,
    &lock_tracer_handler,   &io_tracer_handler,
    &event_tracer_handler,  &openmp_tracer_handler,
    &gc_tracer_handler,     &gc_span_handler,
    &java_tracer_handler,   NULL,
};

_Static_assert(G_N_ELEMENTS(all_runtime_handlers) <= MAX_RUNTIME_HANDLERS + 1, "raise the limit");
