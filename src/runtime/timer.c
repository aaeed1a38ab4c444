/* The timer sampler: a CPU-time timer for each thread, and a walk of the stack in its handler.
 *
 * The timers raise the signal that the C library keeps for pthread_cancel. The library lets no
 * program block, handle or wait for that one, so masks and handlers need no hooks, and its own
 * handler ignores what a timer sends. */
#include "runtime/timer.h"

#include "base/system_call.h"
#include "runtime/interruption.h"
#include "runtime/signal_stack.h"
#include "runtime/threads.h"

#include <errno.h>
#include <sched.h>

static __thread int timer_id;
static __thread bool has_timer;
static SignalHandler *cancel_handler;
static bool has_taken_signal;

DECLARE_NEXT(pthread_cancel);

static void stop_timer(RuntimeThread *thread)
{
    (void)thread;
    if (has_timer)
        system_call(SYS_timer_delete, timer_id);
    has_timer = false;
}

static void take_sample(void *info, void *context)
{
    RuntimeThread *thread = runtime_local.thread;
    Lane *lane = &thread->signals;
    runtime_check_channel();
    if (!runtime.settings.timer_period_ns && !runtime.settings.java_period_ns) {
        stop_timer(thread);
        return;
    }
    if (!lane->writer.ring && !thread_open_lane(lane, false))
        return;
    int saved_errno = errno;
    Registers registers;
    interruption_registers(context, &registers);
    uint32_t stack = stack_of_interruption(lane, &registers);
    RecordKind kind = runtime.settings.timer_period_ns ? RECORD_TIMER_SAMPLE : RECORD_JAVA_SAMPLE;
    TimerRecord *record = stack ? lane_reserve(lane, kind, stack, sizeof *record) : NULL;
    if (record) {
        *record = (TimerRecord){1 + (uint32_t)((siginfo_t *)info)->si_overrun, sched_getcpu()};
        ring_commit(&lane->writer);
    }
    errno = saved_errno;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER) {
        /* It may be on an alternate stack of the program's, which has little room. */
        if (has_timer)
            call_on_stack(info, context, take_sample, thread_work_stack(runtime_local.thread));
        return;
    }
    SignalHandler *handler = __atomic_load_n(&cancel_handler, __ATOMIC_ACQUIRE);
    if (!handler)
        return;
    /* It may never return, and the thread's clean-ups must run with the thread's own mask. */
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL,
                sizeof(uint64_t));
    handler(number, info, context);
}

static void take_signal(void)
{
    __atomic_store_n(&has_taken_signal, true, __ATOMIC_RELAXED);
    SignalHandler *current = current_raw_handler(TIMER_SIGNAL);
    if (current == on_signal)
        return;
    __atomic_store_n(&cancel_handler, current, __ATOMIC_RELEASE);
    install_raw_handler(TIMER_SIGNAL, on_signal);
}

static void start_timer(RuntimeThread *thread, uint64_t period_ns)
{
    signal_stack_provide(thread);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    event._sigev_un._tid = (pid_t)system_call(SYS_gettid);
    if (system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer_id) != 0)
        return;
    has_timer = true;
    struct timespec period = {(time_t)(period_ns / NS_PER_SECOND),
                              (long)(period_ns % NS_PER_SECOND)};
    struct itimerspec schedule = {period, period};
    system_call(SYS_timer_settime, timer_id, 0, &schedule);
}

static void open_to_signal(void)
{
    take_signal();
    uint64_t signals = 1ULL << (TIMER_SIGNAL - 1);
    system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &signals, NULL, sizeof signals);
}

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    if (runtime.settings.timer_period_ns && !is_fork)
        open_to_signal();
}

static void begin_thread(RuntimeThread *thread)
{
    has_timer = false; /* a fork copies no timer */
    if (runtime.settings.timer_period_ns)
        start_timer(thread, runtime.settings.timer_period_ns);
}

RUNTIME_SOURCE(begin_process, begin_thread, stop_timer);

void timer_start_for_java(RuntimeThread *thread)
{
    if (has_timer || !runtime.settings.java_period_ns)
        return;
    open_to_signal();
    start_timer(thread, runtime.settings.java_period_ns);
}

/* The C library installs its handler at the first call. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int pthread_cancel(pthread_t thread)
{
    int result = NEXT(pthread_cancel)(thread);
    if (__atomic_load_n(&has_taken_signal, __ATOMIC_RELAXED))
        take_signal();
    return result;
}
