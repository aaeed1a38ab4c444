/* Hooks on libgomp's parallel regions, barriers and locks. libgomp has no tool interface, so each
 * region's body is swapped for one that reports before and after it. */
#include "runtime/openmp/openmp_gomp.h"

static const char *const names[] = {GOMP_FUNCTIONS(GOMP_NAME)};
_Static_assert((int)GOMP_SLOT_COUNT <= (int)MAX_DEPENDENCY_FUNCTIONS, "raise the limit");

Dependency libgomp = {names, GOMP_SLOT_COUNT};

typedef struct GompRegion {
    void *reductions; /* GOMP_parallel_reductions reads the first word of the body's data */
    GompBody *body;
    void *data;
    const LibraryCopy *copy;
    uint64_t key;
} GompRegion;

static void run_region(void *pointer)
{
    const GompRegion *region = pointer;
    int (*number)(void) = region->copy->functions[SLOT_omp_get_thread_num];
    int (*team_size)(void) = region->copy->functions[SLOT_omp_get_num_threads];
    /* So that a hook which the body reaches by a tail call knows this thread's copy. */
    dependency_find(&libgomp, SLOT_GOMP_parallel, (void *)region->body);
    omp_report_with_stack(RECORD_OMP_ENTER, region->key,
                          omp_place_in_team((uint64_t)number(), (uint64_t)team_size()));
    region->body(region->data);
    omp_report(RECORD_OMP_WAIT_BEGIN, OMP_WAIT_BARRIER, 0);
}

static GompRegion begin_region(const LibraryCopy *copy, GompBody *body, void *data)
{
    GompRegion region = {NULL, body, data, copy, omp_new_key()};
    omp_report_with_stack(RECORD_OMP_REGION_BEGIN, region.key, (uintptr_t)body);
    return region;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define UNPACK(...) __VA_ARGS__
#define REGION_HOOK(name, parameters, arguments)                            \
    GOMP_HOOK(void, name, (GompBody * body, void *data, UNPACK parameters)) \
    {                                                                       \
        GOMP_FIND(name, body);                                              \
        if (!gomp_is_traced(copy)) {                                        \
            real(body, data, UNPACK arguments);                             \
            return;                                                         \
        }                                                                   \
        GompRegion region = begin_region(copy, body, data);                 \
        real(run_region, &region, UNPACK arguments);                        \
        omp_report(RECORD_OMP_REGION_END, region.key, 0);                   \
    }
#define CHUNKED_LOOP_HOOK(name)                                                                  \
    REGION_HOOK(name,                                                                            \
                (unsigned threads, long start, long end, long step, long chunk, unsigned flags), \
                (threads, start, end, step, chunk, flags))
#define RUNTIME_LOOP_HOOK(name)                                                            \
    REGION_HOOK(name, (unsigned threads, long start, long end, long step, unsigned flags), \
                (threads, start, end, step, flags))

/* Tasks may run during these waits. */
#define WAIT_HOOK(name, kind, parameters, arguments)           \
    GOMP_HOOK(void, name, parameters)                          \
    {                                                          \
        GOMP_FIND(name, __builtin_return_address(0));          \
        if (!gomp_is_traced(copy)) {                           \
            real arguments;                                    \
            return;                                            \
        }                                                      \
        omp_report_with_stack(RECORD_OMP_WAIT_BEGIN, kind, 0); \
        real arguments;                                        \
        omp_report(RECORD_OMP_WAIT_END, kind, 0);              \
    }
#define CANCELLABLE_BARRIER_HOOK(name)                                     \
    GOMP_HOOK(bool, name, (void))                                          \
    {                                                                      \
        GOMP_FIND(name, __builtin_return_address(0));                      \
        if (!gomp_is_traced(copy))                                         \
            return real();                                                 \
        omp_report_with_stack(RECORD_OMP_WAIT_BEGIN, OMP_WAIT_BARRIER, 0); \
        bool was_cancelled = real();                                       \
        omp_report(RECORD_OMP_WAIT_END, OMP_WAIT_BARRIER, 0);              \
        return was_cancelled;                                              \
    }
#define LOCK_HOOK(name, kind, parameters, arguments)  \
    GOMP_HOOK(void, name, parameters)                 \
    {                                                 \
        GOMP_FIND(name, __builtin_return_address(0)); \
        if (!gomp_is_traced(copy)) {                  \
            real arguments;                           \
            return;                                   \
        }                                             \
        uint64_t asked_ticks = runtime_now();         \
        real arguments;                               \
        omp_report_lock(kind, asked_ticks);           \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* clang-format off */
REGION_HOOK(GOMP_parallel, (unsigned threads, unsigned flags), (threads, flags))
REGION_HOOK(GOMP_parallel_sections, (unsigned threads, unsigned count, unsigned flags), (threads, count, flags))
CHUNKED_LOOP_HOOK(GOMP_parallel_loop_static)
CHUNKED_LOOP_HOOK(GOMP_parallel_loop_dynamic)
CHUNKED_LOOP_HOOK(GOMP_parallel_loop_guided)
CHUNKED_LOOP_HOOK(GOMP_parallel_loop_nonmonotonic_dynamic)
CHUNKED_LOOP_HOOK(GOMP_parallel_loop_nonmonotonic_guided)
RUNTIME_LOOP_HOOK(GOMP_parallel_loop_runtime)
RUNTIME_LOOP_HOOK(GOMP_parallel_loop_nonmonotonic_runtime)
RUNTIME_LOOP_HOOK(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

WAIT_HOOK(GOMP_barrier, OMP_WAIT_BARRIER, (void), ())
WAIT_HOOK(GOMP_loop_end, OMP_WAIT_BARRIER, (void), ())
WAIT_HOOK(GOMP_sections_end, OMP_WAIT_BARRIER, (void), ())
WAIT_HOOK(GOMP_single_copy_end, OMP_WAIT_BARRIER, (void *values), (values))
WAIT_HOOK(GOMP_taskwait, OMP_WAIT_TASKWAIT, (void), ())
WAIT_HOOK(GOMP_taskwait_depend, OMP_WAIT_TASKWAIT, (void **dependences), (dependences))
WAIT_HOOK(GOMP_taskgroup_end, OMP_WAIT_TASKGROUP, (void), ())
CANCELLABLE_BARRIER_HOOK(GOMP_barrier_cancel)
CANCELLABLE_BARRIER_HOOK(GOMP_loop_end_cancel)
CANCELLABLE_BARRIER_HOOK(GOMP_sections_end_cancel)

LOCK_HOOK(GOMP_critical_start, OMP_WAIT_CRITICAL, (void), ())
LOCK_HOOK(GOMP_critical_name_start, OMP_WAIT_CRITICAL, (void **name), (name))
LOCK_HOOK(GOMP_atomic_start, OMP_WAIT_ATOMIC, (void), ())
LOCK_HOOK(GOMP_ordered_start, OMP_WAIT_ORDERED, (void), ())
LOCK_HOOK(omp_set_lock, OMP_WAIT_LOCK, (void *lock), (lock))
LOCK_HOOK(omp_set_lock_, OMP_WAIT_LOCK, (void *lock), (lock))
LOCK_HOOK(omp_set_nest_lock, OMP_WAIT_LOCK, (void *lock), (lock))
LOCK_HOOK(omp_set_nest_lock_, OMP_WAIT_LOCK, (void *lock), (lock))
/* clang-format on */

GOMP_HOOK(unsigned, GOMP_parallel_reductions,
          (GompBody * body, void *data, unsigned threads, unsigned flags))
{
    GOMP_FIND(GOMP_parallel_reductions, body);
    if (!gomp_is_traced(copy))
        return real(body, data, threads, flags);
    GompRegion region = begin_region(copy, body, data);
    region.reductions = *(void **)data;
    unsigned team_size = real(run_region, &region, threads, flags);
    omp_report(RECORD_OMP_REGION_END, region.key, 0);
    return team_size;
}

/* The thread that gets NULL runs the block. The others have waited for it at a barrier. */
GOMP_HOOK(void *, GOMP_single_copy_start, (void))
{
    GOMP_FIND(GOMP_single_copy_start, __builtin_return_address(0));
    if (!gomp_is_traced(copy))
        return real();
    omp_report_with_stack(RECORD_OMP_WAIT_BEGIN, OMP_WAIT_BARRIER, 0);
    void *values = real();
    omp_report(RECORD_OMP_WAIT_END, OMP_WAIT_BARRIER, !values);
    return values;
}

/* Under this older interface the first thread runs the body by itself, where no hook sees it. */
GOMP_HOOK(void, GOMP_parallel_start, (GompBody * body, void *data, unsigned threads))
{
    static bool has_reported;
    GOMP_FIND(GOMP_parallel_start, body);
    if (gomp_is_traced(copy) && !__atomic_exchange_n(&has_reported, true, __ATOMIC_RELAXED))
        omp_report(RECORD_OMP_REFUSAL, OMP_USES_OLD_CALLS, 0);
    real(body, data, threads);
}

GOMP_VERSION(GOMP_parallel, "GOMP_4.0");
GOMP_VERSION(GOMP_parallel_sections, "GOMP_4.0");
GOMP_VERSION(GOMP_parallel_loop_static, "GOMP_4.0");
GOMP_VERSION(GOMP_parallel_loop_dynamic, "GOMP_4.0");
GOMP_VERSION(GOMP_parallel_loop_guided, "GOMP_4.0");
GOMP_VERSION(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5");
GOMP_VERSION(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5");
GOMP_VERSION(GOMP_parallel_loop_runtime, "GOMP_4.0");
GOMP_VERSION(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0");
GOMP_VERSION(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0");
GOMP_VERSION(GOMP_barrier, "GOMP_1.0");
GOMP_VERSION(GOMP_loop_end, "GOMP_1.0");
GOMP_VERSION(GOMP_sections_end, "GOMP_1.0");
GOMP_VERSION(GOMP_single_copy_end, "GOMP_1.0");
GOMP_VERSION(GOMP_taskwait, "GOMP_2.0");
GOMP_VERSION(GOMP_taskwait_depend, "GOMP_5.0");
GOMP_VERSION(GOMP_taskgroup_end, "GOMP_4.0");
GOMP_VERSION(GOMP_barrier_cancel, "GOMP_4.0");
GOMP_VERSION(GOMP_loop_end_cancel, "GOMP_4.0");
GOMP_VERSION(GOMP_sections_end_cancel, "GOMP_4.0");
GOMP_VERSION(GOMP_critical_start, "GOMP_1.0");
GOMP_VERSION(GOMP_critical_name_start, "GOMP_1.0");
GOMP_VERSION(GOMP_atomic_start, "GOMP_1.0");
GOMP_VERSION(GOMP_ordered_start, "GOMP_1.0");
GOMP_VERSION(omp_set_lock, "OMP_3.0");
GOMP_VERSION(omp_set_lock_, "OMP_3.0");
GOMP_VERSION(omp_set_nest_lock, "OMP_3.0");
GOMP_VERSION(omp_set_nest_lock_, "OMP_3.0");
GOMP_VERSION(GOMP_parallel_reductions, "GOMP_5.0");
GOMP_VERSION(GOMP_single_copy_start, "GOMP_1.0");
GOMP_VERSION(GOMP_parallel_start, "GOMP_1.0");
