/* Stands in with an alternate stack where the program has none, or none that a frame fits on, and
 * holds the timer back while a handler of the program's runs on a small one. */
#include "runtime/signal_stack.h"

#include "base/system_call.h"
#include "runtime/threads.h"

#include <unistd.h>

enum { HANDLER_BYTES = 256, AMPLE_STACK_BYTES = 64 << 10, MOST_STAND_IN_BYTES = 8 << 20 };

#define TIMER_SIGNAL_BIT (1UL << (TIMER_SIGNAL - 1))

static __thread stack_t stand_in;
static __thread stack_t programs; /* what the program is told while the stand-in is installed */
static bool has_seen_small_stack;
static bool has_onstack_handler;

DECLARE_NEXT(sigaltstack);
DECLARE_NEXT(sigaction);

/* Installs another stand-in, unless the thread uses the program's stack or is on the present one.
 * Returns whether the present one is out of use. */
static bool replace_stand_in(stack_t stack)
{
    stack_t current = {0};
    system_call(SYS_sigaltstack, NULL, &current);
    if (current.ss_flags & SS_DISABLE)
        programs = current;
    if ((current.ss_flags & SS_DISABLE || current.ss_sp == stand_in.ss_sp) &&
        system_call(SYS_sigaltstack, &stack) != 0)
        return false;
    stand_in = stack;
    return true;
}

/* A handler with SA_ONSTACK would have had the thread's whole stack, so it gets one as large. */
static void enlarge_stand_in(void)
{
    size_t size = runtime_local.stack_top - runtime_local.stack_low;
    size = size < MOST_STAND_IN_BYTES ? size : MOST_STAND_IN_BYTES;
    void *memory = stand_in.ss_sp && size > stand_in.ss_size ? runtime_map(size) : NULL;
    if (memory && !replace_stand_in((stack_t){.ss_sp = memory, .ss_size = size}))
        system_call(SYS_munmap, memory, size);
}

void signal_stack_provide(RuntimeThread *thread)
{
    if (!stand_in.ss_sp)
        replace_stand_in(thread_signal_stack(thread));
    if (__atomic_load_n(&has_onstack_handler, __ATOMIC_RELAXED))
        enlarge_stand_in();
}

static void end_thread(RuntimeThread *thread)
{
    stack_t large = stand_in;
    stack_t usual = thread_signal_stack(thread);
    if (large.ss_size > usual.ss_size && replace_stand_in(usual))
        system_call(SYS_munmap, large.ss_sp, large.ss_size);
}

RUNTIME_SOURCE(.thread_ending = end_thread);

/* sigaddset refuses the timer's signal. */
static void hold_timer_back(struct sigaction *action)
{
    action->sa_mask.__val[0] |= TIMER_SIGNAL_BIT;
}

static void protect_installed_handlers(void)
{
    if (__atomic_exchange_n(&has_seen_small_stack, true, __ATOMIC_RELAXED))
        return;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        bool is_reserved = number >= __SIGRTMIN && number < SIGRTMIN;
        if (is_reserved || NEXT(sigaction)(number, NULL, &action) != 0 ||
            !(action.sa_flags & SA_ONSTACK))
            continue;
        hold_timer_back(&action);
        NEXT(sigaction)(number, &action, NULL);
    }
}

static void take_programs_stack(stack_t stack)
{
    bool is_disabled = stack.ss_flags & SS_DISABLE;
    if (is_disabled || stack.ss_size < (size_t)sysconf(_SC_MINSIGSTKSZ) + HANDLER_BYTES) {
        programs = is_disabled ? (stack_t){.ss_flags = SS_DISABLE} : stack;
        system_call(SYS_sigaltstack, &stand_in);
    } else if (stack.ss_size < AMPLE_STACK_BYTES) {
        protect_installed_handlers();
    }
}

static int swap_stacks(const stack_t *stack, stack_t *old)
{
    stack_t previous;
    int result = NEXT(sigaltstack)(stack, &previous);
    if (result != 0)
        return result;
    if (previous.ss_sp == stand_in.ss_sp) {
        int in_use = programs.ss_sp ? previous.ss_flags & SS_ONSTACK : 0;
        previous = programs;
        previous.ss_flags |= in_use;
    }
    if (stack)
        take_programs_stack(*stack);
    if (old)
        *old = previous;
    return 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    runtime_settings();
    if (!stand_in.ss_sp)
        return NEXT(sigaltstack)(stack, old);
    /* For a moment the program's choice is in force, which may be no place for a signal. */
    uint64_t timer = TIMER_SIGNAL_BIT;
    uint64_t mask = 0;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &timer, &mask, sizeof mask);
    int result = swap_stacks(stack, old);
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return result;
}

RUNTIME_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (action && action->sa_flags & SA_ONSTACK && runtime_enter()) {
        __atomic_store_n(&has_onstack_handler, true, __ATOMIC_RELAXED);
        enlarge_stand_in();
        runtime_leave();
    }
    if (!__atomic_load_n(&has_seen_small_stack, __ATOMIC_RELAXED))
        return NEXT(sigaction)(number, action, old);
    struct sigaction held;
    if (action && action->sa_flags & SA_ONSTACK) {
        held = *action;
        hold_timer_back(&held);
        action = &held;
    }
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old)
        old->sa_mask.__val[0] &= ~TIMER_SIGNAL_BIT;
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
