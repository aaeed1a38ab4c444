/* Notices that an interpreter starts, and gives its threads timers.
 *
 * Every version makes its GIL before its first object, and after it has chosen its allocator. That is
 * also so where the GIL is never used. A program that runs no Python pays for nothing here. */
#include "languages/python/runtime/python.h"
#include "runtime/exports.h"
#include "runtime/locks/built_locks.h"
#include "runtime/segments.h"
#include "runtime/timer/timer.h"

#include <pthread.h>

enum { FIRST_SWITCH_INTERVAL_US = 5000 };

/* How CPython's struct for the GIL ends. */
typedef struct GilParts {
    pthread_cond_t condition;
    pthread_mutex_t mutex;
    pthread_cond_t switch_condition;
    pthread_mutex_t switch_mutex;
} GilParts;

LoadedPython loaded_python;

static const pthread_cond_t *first_gil;
static __thread bool runs_python; /* the child of a fork keeps it */

DECLARE_NEXT(pthread_cond_init);

void *python_export(const char *name)
{
    return exports_find(loaded_python.object, name, NULL);
}

static PythonRange find_export(void *object, const char *name)
{
    const ElfW(Sym) *symbol = exports_symbol(object, name, NULL);
    return symbol ? (PythonRange){((struct link_map *)object)->l_addr + symbol->st_value,
                                  symbol->st_size}
                  : (PythonRange){0};
}

static bool read_export(void *object, uint64_t address, void *out, size_t size)
{
    (void)object;
    bool is_readable =
        memory_is_readable((void *)address) && memory_is_readable((void *)(address + size - 1));
    if (is_readable)
        memcpy(out, (const void *)address, size);
    return is_readable;
}

static void choose_thread(RuntimeThread *thread)
{
    runs_python = true;
    if (runtime_wants(RECORD_PYTHON_TIMER) && timer_choose_thread(thread))
        runtime_send(thread, RECORD_PYTHON_TIMER, 0, "", 1);
}

static bool identify(const struct dl_find_object *object, Interpreter *interpreter)
{
    LoadedSegment segment;
    ExportReader exports = {find_export, read_export, object->dlfo_link_map};
    if (interpreter_identify(&exports, interpreter) != KNOWN_INTERPRETER ||
        !segment_find(object, interpreter->loop.start, &segment))
        return false;
    interpreter->image =
        (PythonRange){(uintptr_t)object->dlfo_map_start,
                      (uintptr_t)object->dlfo_map_end - (uintptr_t)object->dlfo_map_start};
    /* A program that is not position-independent may have its own copy of the type. */
    const struct link_map *program = object->dlfo_link_map;
    while (program->l_prev)
        program = program->l_prev;
    void *copy = exports_find(program, "PyCode_Type", NULL);
    interpreter->code_type = copy ? (uintptr_t)copy : interpreter->code_type;
    /* For a program whose segments lie apart, the loader gives the ends of just one. */
    if (!code_range_has(interpreter->image, interpreter->loop.start))
        interpreter->image = (PythonRange){segment.start, segment.size};
    return true;
}

static bool is_gil(const Interpreter *interpreter, const pthread_cond_t *condition)
{
    uint64_t gil = (uintptr_t)condition - interpreter->at[PY_GIL_CONDITION];
    uint64_t interval;
    return condition == first_gil ||
           (read_export(NULL, gil + interpreter->at[PY_GIL_INTERVAL], &interval, sizeof interval) &&
            interval == FIRST_SWITCH_INTERVAL_US);
}

static void declare_gil(pthread_cond_t *condition)
{
    const uint32_t *at = loaded_python.interpreter.at;
    const GilParts *parts = (void *)condition;
    const char *gil = (char *)condition - at[PY_GIL_CONDITION];
    built_lock_declare((BuiltLock){"GIL", parts, sizeof *parts, &parts->mutex, &parts->condition,
                                   (const int *)(const void *)(gil + at[PY_GIL_LOCKED])});
}

static void notice_gil(RuntimeThread *thread, const struct dl_find_object *object,
                       pthread_cond_t *condition)
{
    LoadedPython *python = &loaded_python;
    Interpreter interpreter = python->interpreter;
    if ((!python->object && !identify(object, &interpreter)) || !is_gil(&interpreter, condition))
        return;
    if (!python->object) {
        *python =
            (LoadedPython){interpreter, .is_in_program = !object->dlfo_link_map->l_prev,
                           .closers = python->closers, .freed_codes = python->freed_codes + 1};
        python->this_thread_state = (uint64_t(*)(void))exports_find(
            object->dlfo_link_map, "PyGILState_GetThisThreadState", NULL);
        __atomic_store_n(&python->object, object->dlfo_link_map, __ATOMIC_RELEASE);
        first_gil = condition;
        python_stack_begin();
        python_heap_begin();
    }
    declare_gil(condition);
    if (condition == first_gil)
        python_gc_begin();
    if (!runs_python)
        choose_thread(thread);
}

static __attribute__((noinline)) void look_at_caller(void *caller, pthread_cond_t *condition)
{
    struct dl_find_object object;
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    if (_dl_find_object(caller, &object) == 0 &&
        (loaded_python.object ? loaded_python.object == object.dlfo_link_map
                              : exports_symbol(object.dlfo_link_map, "_PyRuntime", NULL) != NULL))
        notice_gil(thread, &object, condition);
    runtime_leave();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int pthread_cond_init(pthread_cond_t *condition,
                                     const pthread_condattr_t *attributes)
{
    /* Whichever source has brought the runtime, its stacks need the frames. */
    runtime_settings();
    if (runtime_is_recording())
        look_at_caller(__builtin_return_address(0), condition);
    return NEXT(pthread_cond_init)(condition, attributes);
}

/* The older version takes a condition variable of another layout. */
#if defined(__x86_64__)
SYMBOL_VERSION(pthread_cond_init, "pthread_cond_init@GLIBC_2.3.2");
#endif

static void begin_thread(RuntimeThread *thread)
{
    if (loaded_python.object &&
        (runs_python || code_range_has(loaded_python.interpreter.image,
                                       (uintptr_t)runtime_thread_function(thread))))
        choose_thread(thread);
}

static void watch_unloading(bool begins)
{
    LoadedPython *python = &loaded_python;
    if (!begins && python->object &&
        object_at((void *)python->interpreter.loop.start) != python->object)
        __atomic_store_n(&python->object, NULL, __ATOMIC_RELAXED);
    __atomic_fetch_add(&python->closers, begins ? 1 : -1U, __ATOMIC_SEQ_CST);
}

RUNTIME_SOURCE(.thread_began = begin_thread, .unloading = watch_unloading);
