/* Follows Boehm's collector through its one callback, and keeps the program's own behind it.
 * The callback runs under the collector's lock, and for a part with every other thread stopped. */
#include "runtime/dependency.h"
#include "runtime/gc/gc_report.h"
#include "runtime/linkage.h"

/* GC_EventType, of gc.h. */
typedef enum Event {
    EVENT_START,
    EVENT_MARK_START,
    EVENT_MARK_END,
    EVENT_RECLAIM_START,
    EVENT_RECLAIM_END,
    EVENT_END,
    EVENT_PRE_STOP_WORLD,
    EVENT_POST_STOP_WORLD,
    EVENT_PRE_START_WORLD,
    EVENT_POST_START_WORLD,
    EVENT_COUNT,
} Event;

typedef void Callback(Event event);
typedef int RootFilter(const char *library, void *start, size_t size);

RUNTIME_EXPORT void GC_init(void);
RUNTIME_EXPORT void GC_set_on_collection_event(Callback *callback);
RUNTIME_EXPORT Callback *GC_get_on_collection_event(void);
RUNTIME_EXPORT void GC_register_has_static_roots_callback(RootFilter *filter);

enum { INIT, SET_CALLBACK, GET_CALLBACK, HEAP_SIZE, FREE_BYTES, SET_ROOT_FILTER, FUNCTION_COUNT };
static const char *const names[FUNCTION_COUNT] = {
    "GC_init",          "GC_set_on_collection_event", "GC_get_on_collection_event",
    "GC_get_heap_size", "GC_get_free_bytes",          "GC_register_has_static_roots_callback"};
static Dependency libgc = {names, FUNCTION_COUNT};

static const LibraryCopy *followed; /* a callback cannot tell two copies apart */
static Callback *programs_callback;
static RootFilter *programs_filter;
static bool is_collecting;
static bool is_marking;

/* Neither function takes the collector's lock. */
static GcRecord heap_now(bool is_unfinished)
{
    size_t (*heap_size)(void) = followed->functions[HEAP_SIZE];
    size_t (*free_bytes)(void) = followed->functions[FREE_BYTES];
    return (GcRecord){0, (int64_t)(heap_size() - free_bytes()), GC_UNKNOWN, is_unfinished};
}

static void end_collection(bool is_unfinished)
{
    gc_report_end(heap_now(is_unfinished));
    is_collecting = is_marking = false;
}

/* An incremental collection has no EVENT_START, and any collection may give up as it marks. */
static void follow(Event event)
{
    static const char *const phases[EVENT_COUNT] = {[EVENT_PRE_STOP_WORLD] = "stop world",
                                                    [EVENT_MARK_START] = "mark",
                                                    [EVENT_PRE_START_WORLD] = "start world",
                                                    [EVENT_RECLAIM_START] = "reclaim"};
    if (event >= EVENT_COUNT)
        return;
    if (event == EVENT_START && is_collecting)
        end_collection(true);
    if (!is_collecting &&
        (event == EVENT_START || event == EVENT_PRE_STOP_WORLD || event == EVENT_MARK_START)) {
        is_collecting = true;
        gc_report_begin(heap_now(false), "Boehm", NULL);
    }
    if (!is_collecting)
        return;
    if (event == EVENT_MARK_START || event == EVENT_MARK_END)
        is_marking = event == EVENT_MARK_START;
    if (event == EVENT_RECLAIM_END || (event == EVENT_POST_START_WORLD && is_marking))
        end_collection(is_marking);
    else
        gc_report_phase(phases[event]);
}

static void on_event(Event event)
{
    follow(event);
    Callback *callback = __atomic_load_n(&programs_callback, __ATOMIC_ACQUIRE);
    if (callback)
        callback(event);
}

/* Returns whether this is the copy that is followed. */
static bool take_callback(const LibraryCopy *copy)
{
    if (!copy || followed || !runtime_wants(RECORD_GC_BEGIN))
        return copy && copy == followed;
    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        if (!copy->functions[i])
            return false;
    followed = copy;
    programs_callback = ((__typeof__(&GC_get_on_collection_event))copy->functions[GET_CALLBACK])();
    ((__typeof__(&GC_set_on_collection_event))copy->functions[SET_CALLBACK])(on_event);
    return true;
}

static int is_root(const char *library, void *start, size_t size)
{
    if ((uintptr_t)&libgc - (uintptr_t)start < size)
        return false;
    RootFilter *filter = __atomic_load_n(&programs_filter, __ATOMIC_ACQUIRE);
    return !filter || filter(library, start, size);
}

/* The more roots there are, the less often it collects. GC_exclude_static_roots would spare it the
 * scan of the runtime's data, but would leave that in the count. */
static void hide_own_data(const LibraryCopy *copy)
{
    if (copy && copy->functions[SET_ROOT_FILTER])
        ((__typeof__(&GC_register_has_static_roots_callback))copy->functions[SET_ROOT_FILTER])(
            is_root);
}

/* A build that binds its own calls directly reaches GC_init past the hook. */
static __attribute__((constructor)) void follow_from_start(void)
{
    const LibraryCopy *copy = dependency_find_initial(&libgc, INIT);
    hide_own_data(copy);
    take_callback(copy);
    if (!copy)
        (runtime_wants(RECORD_GC_BEGIN) ? linkage_withdraw_until_dlopen
                                        : linkage_withdraw)(names, FUNCTION_COUNT);
}

void GC_init(void)
{
    const LibraryCopy *copy = dependency_find(&libgc, INIT, __builtin_return_address(0));
    hide_own_data(copy);
    take_callback(copy);
    ((__typeof__(&GC_init))copy->functions[INIT])();
}

void GC_register_has_static_roots_callback(RootFilter *filter)
{
    __atomic_store_n(&programs_filter, filter, __ATOMIC_RELEASE);
    hide_own_data(dependency_find(&libgc, SET_ROOT_FILTER, __builtin_return_address(0)));
}

void GC_set_on_collection_event(Callback *callback)
{
    const LibraryCopy *copy = dependency_find(&libgc, SET_CALLBACK, __builtin_return_address(0));
    if (take_callback(copy))
        __atomic_store_n(&programs_callback, callback, __ATOMIC_RELEASE);
    else
        ((__typeof__(&GC_set_on_collection_event))copy->functions[SET_CALLBACK])(callback);
}

Callback *GC_get_on_collection_event(void)
{
    const LibraryCopy *copy = dependency_find(&libgc, GET_CALLBACK, __builtin_return_address(0));
    return take_callback(copy)
               ? __atomic_load_n(&programs_callback, __ATOMIC_ACQUIRE)
               : ((__typeof__(&GC_get_on_collection_event))copy->functions[GET_CALLBACK])();
}
