/* Stands in with an alternate stack where the program has none, or none that a frame fits on. */
#include "runtime/timer/signal_stack.h"

#include "base/system_call.h"
#include "runtime/timer/signal_actions.h"

#include <errno.h>
#include <unistd.h>

enum { HANDLER_BYTES = 256, AMPLE_STACK_BYTES = 64 << 10 };

/* The stand-in is this much shorter where it replaces a stack of the program's. */
enum { MARK_BYTES = 64 };

static __thread stack_t stand_in;
static __thread stack_t programs; /* what the program is told while the stand-in is installed */

DECLARE_NEXT(sigaltstack);

bool signal_stack_provide(ThreadHome *home)
{
    if (stand_in.ss_sp)
        return true;
    stack_t stack = home_signal_stack(home);
    if (system_call(SYS_sigaltstack, NULL, &programs) != 0 ||
        (programs.ss_flags & SS_DISABLE && system_call(SYS_sigaltstack, &stack) != 0))
        return false;
    stand_in = stack;
    return true;
}

bool signal_stack_is_unexpected(const stack_t *stack)
{
    return stack->ss_size % (2 * MARK_BYTES) == 0 &&
           memory_next_own((uintptr_t)stack->ss_sp).start <= (uintptr_t)stack->ss_sp;
}

/* The program has just made this call, so its seccomp filter allows it. */
static void install(stack_t stack)
{
    system_call_6(SYS_sigaltstack, (long)&stack, 0, 0, 0, 0, 0);
}

static void take_programs_stack(stack_t stack)
{
    if (stack.ss_flags & SS_DISABLE) {
        programs = (stack_t){.ss_flags = SS_DISABLE};
        install(stand_in);
    } else if (stack.ss_size < (size_t)sysconf(_SC_MINSIGSTKSZ) + HANDLER_BYTES) {
        programs = stack;
        install((stack_t){.ss_sp = stand_in.ss_sp, .ss_size = stand_in.ss_size - MARK_BYTES});
    } else if (stack.ss_size < AMPLE_STACK_BYTES) {
        signal_actions_hold_timer_back();
    }
}

/* The kernel is the first to use each pointer, so a bad one gives EFAULT. */
static int swap_stacks(const stack_t *stack, stack_t *old)
{
    int result = NEXT(sigaltstack)(stack, old);
    if (result == 0 && old && old->ss_sp == stand_in.ss_sp) {
        int in_use = programs.ss_sp ? old->ss_flags & SS_ONSTACK : 0;
        *old = programs;
        old->ss_flags |= in_use;
    }
    /* A bad `old` fails the call after the stack has been changed. */
    stack_t current = {0};
    if (stack && (result == 0 || errno == EFAULT) &&
        system_call_6(SYS_sigaltstack, 0, (long)&current, 0, 0, 0, 0) == 0 &&
        current.ss_sp != stand_in.ss_sp)
        take_programs_stack(current);
    return result;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    runtime_settings();
    if (!stand_in.ss_sp)
        return NEXT(sigaltstack)(stack, old);
    /* For a moment the program's choice is in force, which may be no place for a signal. */
    uint64_t mask = TIMER_SIGNAL_BIT;
    bool is_held = system_call(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &mask, sizeof mask) == 0;
    int result = swap_stacks(stack, old);
    if (is_held)
        system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return result;
}
