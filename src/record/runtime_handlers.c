/* The list of the handlers of the runtime's records. */
#include "record/runtime_handler.h"
#include "record/timer_sampler.h"

#define ROWS_RUNTIME_HANDLER_DECLS
#include "rows/declarations.inc"
#undef ROWS_RUNTIME_HANDLER_DECLS

const RuntimeHandler *const all_runtime_handlers[] = {
    &timer_sampler_handler,
#define ROWS_RUNTIME_HANDLERS
#include "rows/all.inc"
#undef ROWS_RUNTIME_HANDLERS
    NULL,
};

_Static_assert(G_N_ELEMENTS(all_runtime_handlers) <= MAX_RUNTIME_HANDLERS + 1, "raise the limit");
