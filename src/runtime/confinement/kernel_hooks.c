/* Hooks of syscall, prctl, ptrace and clone, through which a program changes what is safe for the runtime. */
#include "runtime/confinement/confinement.h"
#include "runtime/io/io_watch.h"
#include "runtime/process.h"
#include "runtime/timer/timer.h"

#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WORD_COUNT = 6, NO_MODE = 0 };

DECLARE_NEXT(syscall);
DECLARE_NEXT(prctl);
DECLARE_NEXT(ptrace);
DECLARE_NEXT(clone);

/* Like the C library's own functions, it takes words whether or not the caller passed them. */
#define TAKE_WORDS(words, count, last)   \
    long words[WORD_COUNT] = {0};        \
    va_list rest;                        \
    va_start(rest, last);                \
    for (size_t i = 0; i < (count); i++) \
        (words)[i] = va_arg(rest, long); \
    va_end(rest)

/* Returns the SECCOMP_MODE_ that a call asks for. libseccomp sends bad flags to test the kernel. */
static long mode_of_seccomp(const long *words)
{
    if ((unsigned)words[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)words[1] && !words[2])
        return SECCOMP_MODE_STRICT;
    return (unsigned)words[0] == SECCOMP_SET_MODE_FILTER ? SECCOMP_MODE_FILTER : NO_MODE;
}

static void stand_aside_for(SkipReason skip_reason)
{
    process_report(skip_reason, "");
    runtime_stand_aside();
}

/* Two tasks that run at once on one thread's state would write the same ring. The timer has a ring
 * of its own, and only the caller has a timer. */
static void expect_clone(int flags)
{
    if ((flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) != CLONE_VM)
        return;
    bool has_hooks = false;
    for (int kind = RECORD_TIMER_SAMPLE + 1; kind < RECORD_KIND_COUNT; kind++)
        has_hooks |= runtime_wants((RecordKind)kind);
    if (!has_hooks)
        return;
    process_report(SKIP_SHARED_THREAD, "");
    runtime.settings.heap_interval_bytes = 0;
    memset(runtime.settings.wanted, false, sizeof runtime.settings.wanted);
}

/* `words` start with the option. */
static CallSet expect_prctl(const long *words)
{
    runtime_settings();
    if ((int)words[0] == PR_SET_TSC && (unsigned)words[1] == PR_TSC_SIGSEGV)
        stand_aside_for(SKIP_NO_CLOCK);
    if ((int)words[0] == PR_SET_SYSCALL_USER_DISPATCH && words[1] != PR_SYS_DISPATCH_OFF)
        stand_aside_for(SKIP_OWN_DISPATCH);
    return confinement_expect((int)words[0] == PR_SET_SECCOMP ? words[1] : NO_MODE,
                              (const void *)words[2]);
}

static __attribute__((noinline)) long confine(long number, const long *words)
{
    runtime_settings();
    CallSet added = number == SYS_prctl
                        ? expect_prctl(words)
                        : confinement_expect(mode_of_seccomp(words), (const void *)words[2]);
    long result = NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    confinement_settle(&added, result >= 0);
    return result;
}

/* Launchers reset every signal in this way. The kernel still checks the arguments. */
static __attribute__((noinline)) long set_timers_action(const long *words)
{
    const RawAction *wanted = (const void *)words[1];
    if (wanted && !memory_is_readable(wanted))
        return NEXT(syscall)(SYS_rt_sigaction, words[0], words[1], words[2], words[3]);
    RawAction action = wanted ? *wanted : (RawAction){0};
    long result = NEXT(syscall)(SYS_rt_sigaction, words[0], NULL, words[2], words[3]);
    if (result == 0)
        timer_swap_action(wanted ? &action : NULL, (void *)words[2]);
    return result;
}

/* Rust, C++'s futures and others build their locks on it. */
static __attribute__((noinline)) long call_futex(const long *words)
{
    int command = (int)words[1] & FUTEX_CMD_MASK;
    uint64_t key = wake_key(OBJECT_FUTEX, (uint64_t)words[0]) |
                   (words[1] & FUTEX_PRIVATE_FLAG ? 0 : WAKE_IS_SHARED);
    bool waits = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI;
    if (!waits)
        wake_signal(key);
    uint64_t start = runtime_now();
    long result =
        NEXT(syscall)(SYS_futex, words[0], words[1], words[2], words[3], words[4], words[5]);
    wake_report_outcome(start, waits ? key : 0, result ? errno : 0);
    return result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT long syscall(long number, ...)
{
    TAKE_WORDS(words, WORD_COUNT, number);
    if (number == SYS_seccomp || number == SYS_prctl)
        return confine(number, words);
    if (number == SYS_rt_sigaction && timer_has_signal((int)words[0]))
        return set_timers_action(words);
    if (number == SYS_futex && watches_wakeups())
        return call_futex(words);
    if (number == SYS_io_uring_enter)
        timer_avoid_kernel();
    if (number == SYS_ptrace)
        timer_expect_tracer(words[0] == PTRACE_TRACEME);
    /* libuv closes descriptors in this way, and the number may next be that of an eventfd. */
    if ((number == SYS_close || number == SYS_close_range) && watches_io())
        io_forget((unsigned)words[0], (unsigned)words[number == SYS_close_range]);
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

RUNTIME_EXPORT int prctl(int option, ...)
{
    TAKE_WORDS(words, 4, option);
    CallSet added = expect_prctl((long[]){option, words[0], words[1]});
    int result = NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
    confinement_settle(&added, result >= 0);
    return result;
}

RUNTIME_EXPORT long ptrace(enum __ptrace_request request, ...)
{
    TAKE_WORDS(words, 3, request);
    timer_expect_tracer(request == PTRACE_TRACEME);
    return NEXT(ptrace)(request, words[0], words[1], words[2]);
}

RUNTIME_EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
    TAKE_WORDS(words, 3, argument);
    expect_clone(flags);
    return NEXT(clone)(function, stack, flags, argument, words[0], words[1], words[2]);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
