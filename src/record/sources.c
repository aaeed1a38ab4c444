/* The lists of sources. To add a kind of data, write its folder and add a line here. */
#include "record/link/runtime_handler.h"

/* clang-format off */
/* Those that the recorder reads by itself, in the order in which they are opened and drained. The
 * samplers have the link read up to each of their samples, so it comes after them. The finder takes
 * in only the tasks that the link has not. */
#define EACH_SOURCE(X)      \
    X(go_source)            \
    X(python_source)        \
    X(perf_sampler_source)  \
    X(ptrace_sampler_source) \
    X(runtime_link_source)  \
    X(task_finder_source)   \
    X(kernel_source)        \
    X(count_source)         \
    X(waits_source)         \
    X(resources_source)

/* Those that have a part inside the program. */
#define EACH_HANDLER(X)      \
    X(timer_sampler_handler) \
    X(heap_tracer_handler)   \
    X(lock_tracer_handler)   \
    X(io_tracer_handler)     \
    X(wake_tracer_handler)   \
    X(event_tracer_handler)  \
    X(call_tracer_handler)   \
    X(java_tracer_handler)   \
    X(python_tracer_handler) \
    X(openmp_tracer_handler) \
    X(gc_tracer_handler)
/* clang-format on */

#define DECLARE_SOURCE(name) extern const Source name;
#define DECLARE_HANDLER(name) extern const RuntimeHandler name;
#define ADDRESS(name) &(name),

EACH_SOURCE(DECLARE_SOURCE)
const Source *const all_sources[] = {EACH_SOURCE(ADDRESS) NULL};

EACH_HANDLER(DECLARE_HANDLER)
const RuntimeHandler *const all_runtime_handlers[] = {EACH_HANDLER(ADDRESS) NULL};

_Static_assert(G_N_ELEMENTS(all_runtime_handlers) <= MAX_RUNTIME_HANDLERS + 1, "raise the limit");
