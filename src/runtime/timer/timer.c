/* The timer sampler: a CPU-time timer for each thread, and a walk of the stack in its handler.
 *
 * The timers raise the signal that the C library keeps for pthread_cancel. The library lets no
 * program block, handle or wait for that one, so masks and handlers need no hooks, and its own
 * handler ignores what a timer sends. */
#include "runtime/timer/timer.h"

#include "base/system_call.h"
#include "runtime/process.h"
#include "runtime/system/call_gate.h"
#include "runtime/system/interruption.h"
#include "runtime/system/proc_lines.h"
#include "runtime/threads.h"
#include "runtime/timer/signal_stack.h"
#include "runtime/timer/thread_timer.h"
#include "runtime/timer/uring.h"
#include "runtime/wakeups/wake_watch.h"
#include "unwind/resumed_call.h"

#include <errno.h>
#include <sched.h>
#include <sys/auxv.h>

/* Where only the kernel is wanted, the timer of a thread that stays out of it slows down. */
enum { USER_SAMPLES_TO_SLOW = 16 };
#define SLOW_PERIOD_NS (25 * NS_PER_MS)

enum { MOST_VDSO_BYTES = 16 << 10 };

static SignalHandler *cancel_handler;
static bool has_taken_signal;
static bool avoids_kernel;
static bool has_stopped;

DECLARE_NEXT(pthread_cancel);

static uint64_t period_ns(void)
{
    return runtime.settings.timer_period_ns ? runtime.settings.timer_period_ns
                                            : runtime.settings.chosen_period_ns;
}

static bool wants_only_kernel(const ThreadHome *home)
{
    return runtime.settings.times_only_kernel && !home->timer.is_chosen;
}

static bool is_traced(void)
{
    static const char label[] = "TracerPid:\t";
    if (!__atomic_load_n(&runtime.channel->has_tracer, __ATOMIC_RELAXED))
        return false;
    bool has_tracer = false;
    ProcLines status;
    proc_lines_open(&status, "/proc/thread-self/status");
    while (proc_lines_next(&status))
        if (strncmp(status.line, label, strlen(label)) == 0)
            has_tracer = status.line[strlen(label)] != '0';
    return has_tracer;
}

static bool wants_user_only(void)
{
    return runtime.settings.times_user_only || __atomic_load_n(&avoids_kernel, __ATOMIC_RELAXED);
}

/* Returns what stood in the way. */
static SkipReason start_timer(ThreadHome *home)
{
    if (__atomic_load_n(&has_stopped, __ATOMIC_RELAXED))
        return SKIP_NONE;
    if (is_traced())
        return SKIP_TRACED;
    if (signal_stack_provide(home) && thread_timer_start(home, period_ns(), wants_user_only()))
        return SKIP_NONE;
    /* A filter that the runtime knows of has had its own warning. */
    return gate_forbids_any() ? SKIP_NONE : SKIP_NO_TIMER;
}

static void renew_if_unsafe(ThreadHome *home)
{
    if (home->timer.exists && !home->timer.is_user_only && wants_user_only() &&
        thread_timer_stop(home))
        start_timer(home);
}

static void keep_pace(ThreadHome *home, bool has_been_in_kernel)
{
    ThreadTimer *timer = &home->timer;
    timer->user_samples = has_been_in_kernel ? 0 : timer->user_samples + 1;
    bool is_slow = wants_only_kernel(home) && timer->user_samples >= USER_SAMPLES_TO_SLOW &&
                   period_ns() < SLOW_PERIOD_NS;
    uint64_t wanted_ns = is_slow ? SLOW_PERIOD_NS : period_ns();
    if (wanted_ns != timer->period_ns && thread_timer_set(home, wanted_ns))
        timer->period_ns = wanted_ns;
}

static uint32_t walk_stack(Sender *sender, const ucontext_t *context)
{
    Registers registers;
    interruption_registers(context, &registers);
    uint64_t pc = registers.value[REGISTER_PC];
    if (pc - getauxval(AT_SYSINFO_EHDR) < MOST_VDSO_BYTES && resumed_call_may_be_at(pc))
        resumed_call_leave((const void *)registers.value[REGISTER_SP], &registers);
    return stack_of_interruption(sender, &registers);
}

static void send_sample(ThreadHome *home, const siginfo_t *info, const ucontext_t *context)
{
    TimerRecord sample =
        thread_timer_weigh(home, info->si_overrun, context, !wants_only_kernel(home));
    keep_pace(home, sample.call != IN_PROGRAM);
    if (wants_only_kernel(home) && sample.call == IN_PROGRAM)
        return;
    Sender *sender = &home->thread.signals;
    if (!sender->writer.ring && !thread_open_sender(sender, false))
        return;
    uint64_t start = runtime_now();
    uint32_t stack = walk_stack(sender, context);
    thread_timer_note_walk(&home->timer, runtime_now() - start);
    TimerRecord *record =
        stack ? sender_reserve(sender, RECORD_TIMER_SAMPLE, stack, sizeof *record) : NULL;
    if (!record)
        return;
    *record = sample;
    record->cpu = gate_forbids(SYS_getcpu) ? -1 : sched_getcpu();
    ring_commit(&sender->writer);
}

static void take_sample(void *info, void *context)
{
    ThreadHome *home = home_of(runtime_local.thread);
    int saved_errno = errno;
    runtime_check_channel();
    if (!period_ns()) {
        thread_timer_stop(home);
    } else if (is_traced()) {
        thread_timer_stop(home);
        process_report(SKIP_TRACED, "");
    } else if (!thread_timer_is_resting(&home->timer)) {
        send_sample(home, info, context);
    }
    errno = saved_errno;
}

static void on_timer(siginfo_t *info, ucontext_t *context)
{
    ThreadHome *home = home_at(info->si_value.sival_int);
    if (!home || !home->timer.exists || home->timer.id != info->si_timerid)
        return;
    /* Some runtimes put their own state in the thread register, where errno would be looked for. */
    if (!thread_timer_has_libc_state(home))
        return;
    /* It may be on an alternate stack of the program's, which has little room. */
    home->is_in_handler = true;
    call_on_stack(info, context, take_sample, home_work_stack(home));
    home->is_in_handler = false;
    InterruptedCall call;
    bool was_in_uring = !home->timer.is_user_only && uring_find_call(context, &call);
    if (was_in_uring)
        __atomic_store_n(&avoids_kernel, true, __ATOMIC_RELAXED);
    renew_if_unsafe(home);
    if (was_in_uring)
        uring_finish_call(context, &call);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    interruption_begin();
    if (info->si_code == SI_TIMER) {
        on_timer(info, context);
        return;
    }
    SignalHandler *handler = __atomic_load_n(&cancel_handler, __ATOMIC_ACQUIRE);
    if ((void *)handler == (void *)SIG_IGN)
        return;
    if (!handler) {
        install_raw_handler(number, NULL);
        long process = system_call(SYS_getpid);
        long thread = system_call(SYS_gettid);
        system_call(SYS_tgkill, process, thread, number);
        return;
    }
    /* It may never return, and the thread's clean-ups must run with the thread's own mask. */
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL,
                sizeof(uint64_t));
    handler(number, info, context);
}

static void take_signal(void)
{
    SignalHandler *current = NULL;
    if (!read_raw_handler(TIMER_SIGNAL, &current) || current == on_signal)
        return;
    __atomic_store_n(&cancel_handler, current, __ATOMIC_RELEASE);
    if (install_raw_handler(TIMER_SIGNAL, on_signal))
        __atomic_store_n(&has_taken_signal, true, __ATOMIC_RELAXED);
}

static void open_to_signal(void)
{
    take_signal();
    uint64_t signals = TIMER_SIGNAL_BIT;
    system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &signals, NULL, sizeof signals);
}

static void start_or_report(RuntimeThread *thread)
{
    SkipReason skip_reason = __atomic_load_n(&has_taken_signal, __ATOMIC_RELAXED)
                                 ? start_timer(home_of(thread))
                                 : SKIP_NO_TIMER;
    if (skip_reason != SKIP_NONE)
        process_report_inside(thread, skip_reason, "");
}

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    if (runtime.settings.timer_period_ns && !is_fork)
        open_to_signal();
    /* CLONE_CLEAR_SIGHAND resets every handler. */
    if (is_fork && __atomic_load_n(&has_taken_signal, __ATOMIC_RELAXED))
        take_signal();
}

static void begin_thread(RuntimeThread *thread)
{
    if (runtime.settings.timer_period_ns)
        start_or_report(thread);
}

static void end_thread(RuntimeThread *thread)
{
    thread_timer_stop(home_of(thread));
}

RUNTIME_SOURCE(.process_began = begin_process, .thread_began = begin_thread,
               .thread_ending = end_thread, .standing_aside = timers_stop_for_good);

bool timer_choose_thread(RuntimeThread *thread)
{
    /* Its clock has not been read since its timer began. */
    if (wants_only_kernel(home_of(thread)))
        thread_timer_stop(home_of(thread));
    home_of(thread)->timer.is_chosen = true;
    if (!home_of(thread)->timer.exists && runtime.settings.chosen_period_ns) {
        open_to_signal();
        start_or_report(thread);
    } else if (home_of(thread)->timer.exists && home_of(thread)->tid != system_call(SYS_getpid)) {
        thread_timer_set(home_of(thread), home_of(thread)->timer.period_ns);
    }
    return home_of(thread)->timer.exists;
}

void timer_avoid_kernel(void)
{
    ThreadHome *home = home_of(runtime_local.thread);
    if (!home || !home->timer.exists || home->timer.is_user_only)
        return;
    uint64_t mask = TIMER_SIGNAL_BIT;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &mask, sizeof mask);
    __atomic_store_n(&avoids_kernel, true, __ATOMIC_RELAXED);
    renew_if_unsafe(home);
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void timer_expect_tracer(bool traces_caller)
{
    if (!runtime_is_recording())
        return;
    __atomic_store_n(&runtime.channel->has_tracer, true, __ATOMIC_RELAXED);
    ThreadHome *home = home_of(runtime_local.thread);
    /* The child of a vfork has its parent's home, and no timer. */
    if (traces_caller && home && home->timer.exists && home->tid == system_call(SYS_gettid)) {
        thread_timer_stop(home);
        process_report(SKIP_TRACED, "");
    }
}

bool timer_has_signal(long number)
{
    return number == TIMER_SIGNAL && __atomic_load_n(&has_taken_signal, __ATOMIC_RELAXED);
}

void timer_swap_action(const RawAction *action, RawAction *old)
{
    SignalHandler *earlier = __atomic_load_n(&cancel_handler, __ATOMIC_ACQUIRE);
    /* The child of a vfork has its parent's memory, and no timer. */
    if (action && runtime_process->pid == system_call(SYS_getpid))
        __atomic_store_n(&cancel_handler, action->handler, __ATOMIC_RELEASE);
    else if (action)
        system_call(SYS_rt_sigaction, TIMER_SIGNAL, action, NULL, sizeof action->mask);
    if (old && old->handler == on_signal && (!earlier || (void *)earlier == (void *)SIG_IGN))
        *old = (RawAction){0};
    if (old && (!old->handler || old->handler == on_signal))
        old->handler = earlier;
}

void timers_stop_for_good(void)
{
    if (!runtime_process || runtime_process->pid != system_call(SYS_getpid))
        return;
    __atomic_store_n(&has_stopped, true, __ATOMIC_SEQ_CST);
    for (int index = 0; index < MAX_HOMES; index++) {
        ThreadHome *home = home_at(index);
        if (home)
            thread_timer_stop(home);
    }
}

void timers_hold(bool holds)
{
    for (int index = 0; runtime_process && index < MAX_HOMES; index++) {
        ThreadHome *home = home_at(index);
        if (home && home->timer.exists)
            thread_timer_set(home, holds ? 0 : home->timer.period_ns);
    }
}

/* The C library installs its handler at the first call. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int pthread_cancel(pthread_t thread)
{
    if (watches_ends())
        wake_signal(wake_key(OBJECT_THREAD, thread) | WAKE_IS_KILL);
    int result = NEXT(pthread_cancel)(thread);
    if (__atomic_load_n(&has_taken_signal, __ATOMIC_RELAXED))
        take_signal();
    return result;
}
