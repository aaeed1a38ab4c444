/* A signal handler that interrupts a hook may leave by longjmp, and the hook then never ends. */
#include "runtime/runtime.h"

/* Not from setjmp.h, where some of these names are macros or aliases. */
typedef void Jump(void *place, int value);

static void abandon_hook(void)
{
    RuntimeThread *thread = runtime_local.thread;
    if (!runtime_local.is_inside || !thread || !thread->is_ready)
        return;
    ring_abandon_record(&thread->hooks.writer);
    runtime_leave();
}

static void tell_sources(void)
{
    FOR_EACH_RUNTIME_SOURCE (source)
        if ((*source)->jumping)
            (*source)->jumping();
}

#define JUMP_HOOK(name)               \
    RUNTIME_EXPORT Jump name;         \
    DECLARE_NEXT(name);               \
    void name(void *place, int value) \
    {                                 \
        abandon_hook();               \
        tell_sources();               \
        NEXT(name)(place, value);     \
    }
JUMP_HOOK(longjmp)
JUMP_HOOK(_longjmp)
JUMP_HOOK(siglongjmp)
JUMP_HOOK(__longjmp_chk)
