/* The entry points of GCC's libgomp that have hooks, and the way to the real ones. */
#pragma once

#include "runtime/dependency.h"
#include "runtime/openmp/openmp_report.h"

/* clang-format off */
#define GOMP_FUNCTIONS(X)                                                                          \
    X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections)                         \
    X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided)        \
    X(GOMP_parallel_loop_nonmonotonic_dynamic) X(GOMP_parallel_loop_nonmonotonic_guided)           \
    X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_runtime)                       \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) X(GOMP_parallel_start)                        \
    X(GOMP_barrier) X(GOMP_barrier_cancel) X(GOMP_loop_end) X(GOMP_loop_end_cancel)                \
    X(GOMP_sections_end) X(GOMP_sections_end_cancel) X(GOMP_single_copy_start)                     \
    X(GOMP_single_copy_end) X(GOMP_critical_start) X(GOMP_critical_name_start)                     \
    X(GOMP_atomic_start) X(GOMP_ordered_start) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)  \
    X(GOMP_taskwait) X(GOMP_taskwait_depend) X(GOMP_taskgroup_end) X(omp_set_lock)                 \
    X(omp_set_lock_) X(omp_set_nest_lock) X(omp_set_nest_lock_) X(omp_get_thread_num)              \
    X(omp_get_num_threads) X(__kmpc_fork_call) X(GOMP_loop_ordered_static_next)                    \
    X(GOMP_loop_ordered_dynamic_next) X(GOMP_loop_ordered_guided_next)                             \
    X(GOMP_loop_ordered_runtime_next) X(GOMP_loop_ull_ordered_static_next)                         \
    X(GOMP_loop_ull_ordered_dynamic_next) X(GOMP_loop_ull_ordered_guided_next)                     \
    X(GOMP_loop_ull_ordered_runtime_next)
/* clang-format on */

#define GOMP_NAME(name) #name,
#define GOMP_SLOT(name) SLOT_##name,
enum { GOMP_FUNCTIONS(GOMP_SLOT) GOMP_SLOT_COUNT };

extern RUNTIME_HIDDEN Dependency libgomp;

/* The function that the compiler made of a construct's block. */
typedef void GompBody(void *data);

/* Declares `copy`, and `real` with the type of the hook. `code` is in the object that called. */
#define GOMP_FIND(name, code)                                                         \
    const LibraryCopy *copy = dependency_find(&libgomp, SLOT_##name, (void *)(code)); \
    __typeof__(&(name)) real = copy->functions[SLOT_##name]

/* libomp has these entry points too, and reports through its tool interface. */
ALWAYS_INLINE bool gomp_is_traced(const LibraryCopy *copy)
{
    return runtime_wants(RECORD_OMP_ENTER) && !copy->functions[SLOT___kmpc_fork_call] &&
           copy->functions[SLOT_GOMP_parallel];
}

/* Declares and begins to define a hook. */
#define GOMP_HOOK(Result, name, parameters) \
    RUNTIME_EXPORT Result name parameters;  \
    Result name parameters

/* With a version, a hook is found by the programs that were linked to libgomp, and not by those that
 * only look to see if it is there. */
#define GOMP_VERSION(name, version) SYMBOL_VERSION(name, #name "@" version)
