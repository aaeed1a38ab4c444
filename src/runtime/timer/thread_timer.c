/* Makes and deletes timers, within a small part of the limit on queued signals. */
#include "runtime/timer/thread_timer.h"

#include "base/system_call.h"
#include "runtime/process.h"
#include "runtime/system/interruption.h"
#include "runtime/system/raw_clock.h"
#include "runtime/timer/signal_stack.h"

#include <sys/resource.h>

/* The calling thread's clocks that count by ticks, as the kernel's posix-timers.h numbers them. */
enum { CLOCK_OWN_TICKS = -4, CLOCK_OWN_USER_TICKS = -3 };

enum { SHARE_OF_LIMIT = 8, SLOW_WALK_NS = 200000, REST_FACTOR = 10 };

static void read_ticks(ThreadTimer *timer)
{
    timer->user_ticks_ns = raw_clock_ns(CLOCK_OWN_USER_TICKS);
    timer->all_ticks_ns = raw_clock_ns(CLOCK_OWN_TICKS);
    timer->kernel_ns = 0;
}

/* Each timer holds one of the signals that `ulimit -i` lets a user have queued. */
static bool count_timer(void)
{
    struct rlimit limit = {RLIM_INFINITY};
    system_call(SYS_prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
    return __atomic_add_fetch(&runtime_process->timer_count, 1, __ATOMIC_RELAXED) <=
           limit.rlim_cur / SHARE_OF_LIMIT;
}

bool thread_timer_start(ThreadHome *home, uint64_t period_ns, bool is_user_only)
{
    ThreadTimer *timer = &home->timer;
    struct sigevent event = {.sigev_value.sival_int = home->index,
                             .sigev_signo = TIMER_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = home->tid;
    clockid_t clock = is_user_only ? CLOCK_OWN_USER_TICKS : CLOCK_THREAD_CPUTIME_ID;
    if (!count_timer() || system_call(SYS_timer_create, clock, &event, &timer->id) != 0) {
        __atomic_fetch_sub(&runtime_process->timer_count, 1, __ATOMIC_RELAXED);
        return false;
    }
    timer->is_user_only = is_user_only;
    timer->thread_pointer = (uintptr_t)__builtin_thread_pointer();
    timer->period_ns = period_ns;
    timer->user_samples = 0;
    timer->cpu_ns = raw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    timer->all_ticks_ns = timer->user_ticks_ns = timer->kernel_ns = 0;
    if (is_user_only)
        read_ticks(timer);
    __atomic_store_n(&timer->exists, true, __ATOMIC_SEQ_CST);
    return thread_timer_set(home, period_ns);
}

bool thread_timer_set(ThreadHome *home, uint64_t period_ns)
{
    struct timespec period = {(time_t)(period_ns / NS_PER_SECOND),
                              (long)(period_ns % NS_PER_SECOND)};
    /* A chosen thread has no other sampler, so its first tick must count, however brief its life. */
    bool is_first = home->timer.is_chosen && period_ns && !home->timer.has_been_set;
    struct itimerspec schedule = {period, is_first ? (struct timespec){0, NS_PER_US} : period};
    home->timer.has_been_set |= is_first;
    return system_call(SYS_timer_settime, home->timer.id, 0, &schedule) == 0;
}

bool thread_timer_stop(ThreadHome *home)
{
    if (!__atomic_exchange_n(&home->timer.exists, false, __ATOMIC_SEQ_CST))
        return false;
    __atomic_fetch_sub(&runtime_process->timer_count, 1, __ATOMIC_RELAXED);
    return system_call(SYS_timer_delete, home->timer.id) == 0;
}

/* Returns the length of the ticks since they were last read, and of those, the ones in the kernel. */
static uint64_t count_ticks(ThreadTimer *timer, uint64_t *kernel_ns)
{
    ThreadTimer last = *timer;
    read_ticks(timer);
    /* A seccomp filter may forbid the clocks. */
    uint64_t all_ns =
        timer->all_ticks_ns > last.all_ticks_ns ? timer->all_ticks_ns - last.all_ticks_ns : 0;
    uint64_t user_ns = timer->user_ticks_ns - last.user_ticks_ns;
    *kernel_ns = user_ns < all_ns ? all_ns - user_ns : 0;
    return all_ns;
}

static int find_place(ThreadTimer *timer, const ucontext_t *context)
{
    int call = interruption_call_number(context);
    FaultSign sign = call == IN_PROGRAM ? interruption_fault_sign(context) : NO_FAULT;
    if (sign != FAULT_PERHAPS)
        return sign == FAULT ? IN_KERNEL : call;
    uint64_t known_ns = timer->kernel_ns;
    uint64_t kernel_ns;
    count_ticks(timer, &kernel_ns);
    return kernel_ns > known_ns + NS_PER_MS / 2 ? IN_KERNEL : IN_PROGRAM;
}

TimerRecord thread_timer_weigh(ThreadHome *home, int overruns, const ucontext_t *context,
                               bool wants_clock)
{
    ThreadTimer *timer = &home->timer;
    TimerRecord record = {(1 + (uint64_t)overruns) * timer->period_ns, .call = IN_PROGRAM};
    uint64_t clock_ns = wants_clock ? raw_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    if (clock_ns > timer->cpu_ns) {
        record.weight_ns = clock_ns - timer->cpu_ns;
        record.clock_ns = timer->cpu_ns = clock_ns;
    }
    if (!timer->is_user_only) {
        uint64_t all_ticks_ns = timer->all_ticks_ns;
        record.call = find_place(timer, context);
        record.ticked_ns = record.call == IN_PROGRAM ? 0 : record.weight_ns;
        timer->kernel_ns += timer->all_ticks_ns == all_ticks_ns ? record.ticked_ns : 0;
        return record;
    }
    /* Ticks tell where the time went, and the thread's clock how much there was. */
    uint64_t kernel_ns;
    record.ticked_ns = count_ticks(timer, &kernel_ns);
    if (record.ticked_ns && record.clock_ns)
        record.kernel_ns =
            (uint64_t)((unsigned __int128)record.weight_ns * kernel_ns / record.ticked_ns);
    record.weight_ns -= record.kernel_ns;
    return record;
}

void thread_timer_note_walk(ThreadTimer *timer, uint64_t wall_ns)
{
    uint64_t clock_ns = wall_ns > SLOW_WALK_NS ? raw_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    /* The thread may have waited for a processor meanwhile. */
    uint64_t cost_ns = clock_ns - timer->cpu_ns < wall_ns ? clock_ns - timer->cpu_ns : wall_ns;
    timer->rest_end_ns = clock_ns ? clock_ns + REST_FACTOR * cost_ns : 0;
}

bool thread_timer_is_resting(const ThreadTimer *timer)
{
    return timer->rest_end_ns && raw_clock_ns(CLOCK_THREAD_CPUTIME_ID) < timer->rest_end_ns;
}

bool thread_timer_has_libc_state(const ThreadHome *home)
{
    return read_thread_register(home->timer.thread_pointer) == home->timer.thread_pointer;
}
