/* Hooks of sigaction and signal.
 *
 * In a thread that has no alternate stack, an SA_ONSTACK handler runs on the stack that it
 * interrupts. Under the timer the kernel would put it on the runtime's. So such a handler is
 * installed behind a relay, which moves the signal's frame to where it would have been. */
#include "runtime/timer/signal_actions.h"

#include "base/system_call.h"
#include "runtime/system/call_gate.h"
#include "runtime/system/interruption.h"
#include "runtime/timer/signal_stack.h"

/* A relay serves one handler for good, so it may be saved and restored behind the hooks' back. */
/* clang-format off */
#define RELAYS(X)                                                                          \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)  \
    X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29)    \
    X(30) X(31)
/* clang-format on */

/* The first half serves handlers that have SA_SIGINFO, and the second those that do not. */
enum { RELAY_COUNT = 32, RELAYS_OF_A_KIND = RELAY_COUNT / 2 };

static SignalHandler *handlers[RELAY_COUNT];
static bool holds_timer_back;
static bool has_go;

DECLARE_NEXT(sigaction);

static __attribute__((noinline)) void move_if_misplaced(SignalFrame frame, SignalHandler *handler)
{
    const stack_t *stack = &frame.context->uc_stack;
    uintptr_t low = (uintptr_t)stack->ss_sp;
    bool is_outermost = (uintptr_t)frame.context - low < stack->ss_size &&
                        interruption_sp(frame.context) - low > stack->ss_size;
    if (is_outermost && signal_stack_is_unexpected(stack) &&
        !__atomic_load_n(&has_go, __ATOMIC_RELAXED))
        signal_frame_move_and_run(&frame, low + stack->ss_size, handler);
}

/* Another handler may call it as a function, and then expects it to return. */
#define RELAY(index)                                                                             \
    static void relay_##index(int number, siginfo_t *info, void *context)                        \
    {                                                                                            \
        SignalHandler *handler = __atomic_load_n(&handlers[index], __ATOMIC_RELAXED);            \
        if (signal_frame_is_at(__builtin_dwarf_cfa(), info, context))                            \
            move_if_misplaced((SignalFrame){number, info, context, __builtin_return_address(0)}, \
                              handler);                                                          \
        handler(number, info, context);                                                          \
    }
RELAYS(RELAY)

#define RELAY_ADDRESS(index) relay_##index,
static SignalHandler *const relays[RELAY_COUNT] = {RELAYS(RELAY_ADDRESS)};

static int relay_index(const void *handler)
{
    for (int i = 0; i < RELAY_COUNT; i++)
        if ((const void *)relays[i] == handler)
            return i;
    return -1;
}

/* Go asks the kernel for the alternate stack directly, takes the runtime's for its own, and has no
 * room for a frame on the stacks of goroutines. It is known by its handler for preemption. */
static bool is_of_go(int number, const struct sigaction *action)
{
    return number == SIGURG && action->sa_flags & SA_SIGINFO && action->sa_flags & SA_RESTART &&
           (uint32_t)action->sa_mask.__val[0] << 1 == UINT32_MAX << 1;
}

static void put_behind_relay(struct sigaction *action)
{
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN ||
        relay_index(action->sa_sigaction) >= 0)
        return;
    int first = action->sa_flags & SA_SIGINFO ? 0 : RELAYS_OF_A_KIND;
    for (int i = first; i < first + RELAYS_OF_A_KIND; i++) {
        SignalHandler *served = NULL;
        if (__atomic_compare_exchange_n(&handlers[i], &served, action->sa_sigaction, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            served == action->sa_sigaction) {
            action->sa_sigaction = relays[i];
            action->sa_flags |= SA_SIGINFO;
            return;
        }
    }
}

static void show_as_installed(struct sigaction *action)
{
    action->sa_mask.__val[0] &= holds_timer_back ? ~TIMER_SIGNAL_BIT : ~0UL;
    int index = relay_index(action->sa_sigaction);
    if (index < 0)
        return;
    action->sa_sigaction = handlers[index];
    action->sa_flags &= index < RELAYS_OF_A_KIND ? ~0 : ~SA_SIGINFO;
}

void signal_actions_hold_timer_back(void)
{
    if (__atomic_exchange_n(&holds_timer_back, true, __ATOMIC_RELAXED) ||
        gate_forbids(SYS_rt_sigaction))
        return;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        bool is_reserved = number >= __SIGRTMIN && number < SIGRTMIN;
        if (is_reserved || NEXT(sigaction)(number, NULL, &action) != 0 ||
            !(action.sa_flags & SA_ONSTACK))
            continue;
        /* sigaddset refuses the timer's signal. */
        action.sa_mask.__val[0] |= TIMER_SIGNAL_BIT;
        NEXT(sigaction)(number, &action, NULL);
    }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
RUNTIME_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    const ChannelSettings *settings = runtime_settings();
    struct sigaction changed;
    if (action && action->sa_flags & SA_ONSTACK &&
        (settings->timer_period_ns || settings->chosen_period_ns)) {
        if (is_of_go(number, action))
            __atomic_store_n(&has_go, true, __ATOMIC_RELAXED);
        changed = *action;
        put_behind_relay(&changed);
        changed.sa_mask.__val[0] |= holds_timer_back ? TIMER_SIGNAL_BIT : 0;
        action = &changed;
    }
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old)
        show_as_installed(old);
    return result;
}

/* These install no SA_ONSTACK handler, but return the one that was there. */
#define SIGNAL_HOOK(name)                                                                     \
    RUNTIME_EXPORT sighandler_t hook_##name(int number, sighandler_t handler) __asm__(#name); \
    static NextFunction next_##name = {NULL, #name};                                          \
    sighandler_t hook_##name(int number, sighandler_t handler)                                \
    {                                                                                         \
        __typeof__(&hook_##name) next = next_address(&next_##name);                           \
        sighandler_t old = next(number, handler);                                             \
        int index = relay_index(old);                                                         \
        return index < 0 ? old : (sighandler_t)(void *)handlers[index];                       \
    }
SIGNAL_HOOK(signal)
SIGNAL_HOOK(bsd_signal)
SIGNAL_HOOK(ssignal)
SIGNAL_HOOK(sysv_signal)
SIGNAL_HOOK(__sysv_signal)
SIGNAL_HOOK(sigset)
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
