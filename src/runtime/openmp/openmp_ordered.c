/* Hooks on the ends of an ordered loop's rounds. A round that has skipped its `ordered` block still
 * waits for its turn there, and libomp does not tell its tool of that wait. */
#include "runtime/openmp/openmp_gomp.h"

#define ROUND_ENDS(X)         \
    X(__kmpc_dispatch_fini_4) \
    X(__kmpc_dispatch_fini_4u) X(__kmpc_dispatch_fini_8) X(__kmpc_dispatch_fini_8u)

enum { ROUND_ENDS(GOMP_SLOT) ROUND_END_COUNT };

static const char *const names[] = {ROUND_ENDS(GOMP_NAME)};
static Dependency libomp = {names, ROUND_END_COUNT};

static bool has_tool(void)
{
    return omp_tool_is_in_place() && runtime_wants(RECORD_OMP_ENTER);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
/* What GCC's code calls, in either runtime. The bounds are long or unsigned long long. */
#define NEXT_CHUNK_HOOK(name, version)                  \
    GOMP_HOOK(bool, name, (void *start, void *end))     \
    {                                                   \
        GOMP_FIND(name, __builtin_return_address(0));   \
        if (!gomp_is_traced(copy) && !has_tool())       \
            return real(start, end);                    \
        uint64_t asked_ticks = runtime_now();           \
        bool has_more = real(start, end);               \
        omp_report_lock(OMP_WAIT_ORDERED, asked_ticks); \
        return has_more;                                \
    }                                                   \
    GOMP_VERSION(name, version)

/* What clang's code calls. All of libomp's own functions have a version of that name. */
#define ROUND_END_HOOK(name)                                                   \
    GOMP_HOOK(void, name, (void *location, int32_t thread))                    \
    {                                                                          \
        __typeof__(&name) real =                                               \
            dependency_find(&libomp, SLOT_##name, __builtin_return_address(0)) \
                ->functions[SLOT_##name];                                      \
        if (!has_tool()) {                                                     \
            real(location, thread);                                            \
            return;                                                            \
        }                                                                      \
        uint64_t asked_ticks = runtime_now();                                  \
        real(location, thread);                                                \
        omp_report_lock(OMP_WAIT_ORDERED, asked_ticks);                        \
    }                                                                          \
    GOMP_VERSION(name, "VERSION");
// NOLINTEND(bugprone-macro-parentheses)

NEXT_CHUNK_HOOK(GOMP_loop_ordered_static_next, "GOMP_1.0");
NEXT_CHUNK_HOOK(GOMP_loop_ordered_dynamic_next, "GOMP_1.0");
NEXT_CHUNK_HOOK(GOMP_loop_ordered_guided_next, "GOMP_1.0");
NEXT_CHUNK_HOOK(GOMP_loop_ordered_runtime_next, "GOMP_1.0");
NEXT_CHUNK_HOOK(GOMP_loop_ull_ordered_static_next, "GOMP_2.0");
NEXT_CHUNK_HOOK(GOMP_loop_ull_ordered_dynamic_next, "GOMP_2.0");
NEXT_CHUNK_HOOK(GOMP_loop_ull_ordered_guided_next, "GOMP_2.0");
NEXT_CHUNK_HOOK(GOMP_loop_ull_ordered_runtime_next, "GOMP_2.0");

ROUND_ENDS(ROUND_END_HOOK)
