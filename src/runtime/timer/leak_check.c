/* Holds the timers back while LeakSanitizer looks for leaks. It stops every thread, and would misjudge
 * one that was in the handler, whose registers and stack are elsewhere. It does all of that in a
 * callback of dl_iterate_phdr. */
#include "runtime/exports.h"
#include "runtime/timer/timer.h"

DECLARE_NEXT(dl_iterate_phdr);

static const struct link_map *checker;

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    const struct link_map *object = is_fork ? NULL : _r_debug.r_map;
    for (; object && !checker; object = object->l_next)
        if (exports_symbol(object, "__lsan_do_leak_check", NULL))
            checker = object;
}

RUNTIME_SOURCE(.process_began = begin_process);

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
    if (!checker || object_at((const void *)visit) != checker)
        return NEXT(dl_iterate_phdr)(visit, data);
    timers_hold(true);
    int result = NEXT(dl_iterate_phdr)(visit, data);
    timers_hold(false);
    return result;
}
