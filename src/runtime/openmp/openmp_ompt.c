/* A tool for LLVM's libomp. The numbers and layouts are those of the OpenMP 5 specification, so no
 * header of any one runtime is needed. */
#include "runtime/environment.h"
#include "runtime/exports.h"
#include "runtime/loader_call.h"
#include "runtime/openmp/openmp_report.h"

#include <dlfcn.h>
#include <strings.h>
#include <unistd.h>

enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_REGION_WAIT = 16,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27,
};
enum { SET_SOMETIMES = 3, SCOPE_BEGIN = 1, TASK_IMPLICIT = 2, TASK_EXPLICIT = 4 };
enum { PARALLEL_LEAGUE = 0x40000000 };
enum { TASK_COMPLETE = 1, TASK_YIELD, TASK_CANCEL, TASK_DETACH, TASK_SWITCH = 7 };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP, SYNC_REDUCTION };
enum { MUTEX_CRITICAL = 5, MUTEX_ATOMIC, MUTEX_ORDERED };

typedef void *LookUp(const char *name);

typedef struct Tool {
    int (*initialize)(LookUp *look_up, int device, uint64_t *data);
    void (*finalize)(uint64_t *data);
    uint64_t data;
} Tool;

RUNTIME_EXPORT Tool *ompt_start_tool(unsigned version, const char *runtime_name);

static bool is_in_place;
static __thread uint64_t lock_asked_ticks;

bool omp_tool_is_in_place(void)
{
    return __atomic_load_n(&is_in_place, __ATOMIC_RELAXED);
}

/* Each uint64_t that libomp keeps for the tool holds a key, or 0. */
// NOLINTBEGIN(readability-non-const-parameter, bugprone-easily-swappable-parameters)
static void on_parallel_begin(uint64_t *task, const void *frame, uint64_t *region, unsigned threads,
                              int flags)
{
    (void)task, (void)frame, (void)threads;
    *region = flags & PARALLEL_LEAGUE ? 0 : omp_new_key();
    if (*region)
        omp_report_with_stack(RECORD_OMP_REGION_BEGIN, *region, 0);
}

static void on_parallel_end(uint64_t *region)
{
    if (region && *region)
        omp_report(RECORD_OMP_REGION_END, *region, 0);
}

/* A worker's end is told only when it is woken for the next region, so the region's own stands. */
static void on_implicit_task(int endpoint, uint64_t *region, uint64_t *task, unsigned team_size,
                             unsigned number, int flags)
{
    if (endpoint != SCOPE_BEGIN || !(flags & TASK_IMPLICIT) || !region)
        return;
    *task = 0;
    omp_report_with_stack(RECORD_OMP_ENTER, *region, omp_place_in_team(number, team_size));
}

static void on_sync_region_wait(int kind, int endpoint)
{
    OmpWaitKind wait = kind == SYNC_TASKWAIT    ? OMP_WAIT_TASKWAIT
                       : kind == SYNC_TASKGROUP ? OMP_WAIT_TASKGROUP
                                                : OMP_WAIT_BARRIER;
    if (kind == SYNC_REDUCTION)
        return;
    if (endpoint == SCOPE_BEGIN)
        omp_report_with_stack(RECORD_OMP_WAIT_BEGIN, wait, 0);
    else
        omp_report(RECORD_OMP_WAIT_END, wait, 0);
}

static void on_task_create(uint64_t *parent, const void *frame, uint64_t *task, int flags)
{
    (void)parent, (void)frame;
    if (!(flags & TASK_EXPLICIT))
        return;
    *task = omp_new_key();
    omp_report_with_stack(RECORD_OMP_TASK_CREATE, *task, 0);
}

static void on_task_schedule(uint64_t *prior, int status, uint64_t *next)
{
    if (status == TASK_COMPLETE || status == TASK_CANCEL || status == TASK_DETACH)
        omp_report(RECORD_OMP_TASK_END, *prior, 0);
    else if ((status == TASK_SWITCH || status == TASK_YIELD) && next)
        omp_report_with_stack(RECORD_OMP_TASK_START, *next, 0);
}
// NOLINTEND(readability-non-const-parameter, bugprone-easily-swappable-parameters)

static void on_mutex_acquire(void)
{
    lock_asked_ticks = runtime_now();
}

static void on_mutex_acquired(int kind)
{
    omp_report_lock(kind == MUTEX_CRITICAL  ? OMP_WAIT_CRITICAL
                    : kind == MUTEX_ATOMIC  ? OMP_WAIT_ATOMIC
                    : kind == MUTEX_ORDERED ? OMP_WAIT_ORDERED
                                            : OMP_WAIT_LOCK,
                    lock_asked_ticks);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static int initialize(LookUp *look_up, int device, uint64_t *data)
{
    (void)device, (void)data;
    /* Each takes only as many of its arguments as it reads. */
    static const struct {
        int event;
        void *function;
    } callbacks[] = {
        {ON_PARALLEL_BEGIN, on_parallel_begin}, {ON_PARALLEL_END, on_parallel_end},
        {ON_IMPLICIT_TASK, on_implicit_task},   {ON_SYNC_REGION_WAIT, on_sync_region_wait},
        {ON_TASK_CREATE, on_task_create},       {ON_TASK_SCHEDULE, on_task_schedule},
        {ON_MUTEX_ACQUIRE, on_mutex_acquire},   {ON_MUTEX_ACQUIRED, on_mutex_acquired},
    };
    int (*set_callback)(int event, void *function) = look_up("ompt_set_callback");
    for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++) {
        if (!set_callback ||
            set_callback(callbacks[i].event, callbacks[i].function) < SET_SOMETIMES) {
            omp_report(RECORD_OMP_REFUSAL, OMP_LACKS_CALLBACKS, 0);
            return false;
        }
    }
    __atomic_store_n(&is_in_place, true, __ATOMIC_RELAXED);
    return true;
}

static void finalize(uint64_t *data) // NOLINT(readability-non-const-parameter)
{
    (void)data;
}

/* The tool may be in a library that was loaded late, which only the loader can search. */
static void *find_next_tool(void)
{
    LoaderCall call = loader_call_begin();
    void *address = dlsym(RTLD_NEXT, "ompt_start_tool");
    loader_call_end(call);
    return address;
}

/* There is room for one tool, and the program's own goes first. */
Tool *ompt_start_tool(unsigned version, const char *runtime_name)
{
    static Tool tool = {initialize, finalize};
    __typeof__(&ompt_start_tool) next = find_next_tool();
    Tool *other = next ? next(version, runtime_name) : NULL;
    if (!runtime_wants(RECORD_OMP_ENTER))
        return other;
    const char *libraries = environment_get(environ, "OMP_TOOL_LIBRARIES");
    if (!other && !(libraries && *libraries))
        return &tool;
    omp_report(RECORD_OMP_REFUSAL, OMP_HAS_OTHER_TOOL, 0);
    return other;
}

/* In these two cases libomp never asks for kymo's tool. */
static __attribute__((constructor)) void check_for_refusal(void)
{
    if (!runtime_wants(RECORD_OMP_ENTER) || !exports_find_next("__kmpc_fork_call", NULL))
        return;
    const char *choice = environment_get(environ, "OMP_TOOL");
    if (choice && *choice && strcasecmp(choice, "enabled") != 0)
        omp_report(RECORD_OMP_REFUSAL, OMP_TOOLS_DISABLED, 0);
    else if (exports_is_defined_earlier("ompt_start_tool"))
        omp_report(RECORD_OMP_REFUSAL, OMP_HAS_OTHER_TOOL, 0);
}
