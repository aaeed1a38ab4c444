/* Hooks on the calls that wait for a child, or for the signal that tells of one. */
#include "runtime/system/raw_clock.h"
#include "runtime/wakeups/wake_watch.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { LEAST_VAIN_POLLS = 3, MOST_BUSY_DIVISOR = 10 };

typedef struct PollMoment {
    uint64_t ticks;
    uint64_t ns;
    uint64_t cpu_ns;
} PollMoment;

/* The calls in a row that have asked for one certain child without waiting. The thread may rest between them in any way. */
typedef struct ChildPolls {
    PollMoment idle_since;
    unsigned vain_count;
} ChildPolls;

static __thread ChildPolls polls;

static void report_child(uint64_t start, pid_t child, bool is_poll)
{
    uint64_t key = wake_key(OBJECT_PROCESS, (uint64_t)child);
    if (is_poll && child > 0 && polls.vain_count >= LEAST_VAIN_POLLS)
        wake_report_polled(start, polls.idle_since.ticks, key);
    else
        wake_report(start, &key, child > 0);
    if (!is_poll)
        return;
    PollMoment now = {start, raw_clock_ns(CLOCK_MONOTONIC), raw_clock_ns(CLOCK_THREAD_CPUTIME_ID)};
    PollMoment since = polls.idle_since;
    if (child > 0 || !polls.vain_count ||
        now.cpu_ns - since.cpu_ns > (now.ns - since.ns) / MOST_BUSY_DIVISOR)
        polls.idle_since = now;
    polls.vain_count += child <= 0 && polls.vain_count < LEAST_VAIN_POLLS;
}

static void forget_polls(RuntimeThread *thread)
{
    (void)thread;
    polls.vain_count = 0;
}

RUNTIME_SOURCE(.spawning = forget_polls);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

/* `pid_of` gives the child that has ended, or 0. */
#define REAPING_HOOK(name, pid_of, is_poll, parameters, arguments) \
    DECLARE_NEXT(name);                                            \
    RUNTIME_EXPORT int name parameters                             \
    {                                                              \
        if (!watches_ends())                                       \
            return NEXT(name) arguments;                           \
        uint64_t start = wake_pause_begin();                       \
        int result = NEXT(name) arguments;                         \
        wake_pause_end(start);                                     \
        if (result >= 0)                                           \
            report_child(start, pid_of, is_poll);                  \
        return result;                                             \
    }

#define PAUSING_HOOK(name, parameters, arguments)                                          \
    DECLARE_NEXT(name);                                                                    \
    RUNTIME_EXPORT int name parameters                                                     \
    {                                                                                      \
        return watches_pauses() ? WAKE_PAUSE(NEXT(name) arguments) : NEXT(name) arguments; \
    }

static pid_t ended_by_status(pid_t child, const int *status)
{
    return child && (!status || WIFEXITED(*status) || WIFSIGNALED(*status)) ? child : 0;
}

static pid_t ended_by_info(const siginfo_t *info)
{
    return info && info->si_code >= CLD_EXITED && info->si_code <= CLD_DUMPED ? info->si_pid : 0;
}

#define STATUS_HOOK(name, ...) REAPING_HOOK(name, ended_by_status(result, status), __VA_ARGS__)

/* clang-format off */
STATUS_HOOK(wait, false, (int *status), (status))
STATUS_HOOK(waitpid, pid > 0 && how & WNOHANG, (pid_t pid, int *status, int how), (pid, status, how))
STATUS_HOOK(wait3, false, (int *status, int how, struct rusage *usage), (status, how, usage))
STATUS_HOOK(wait4, pid > 0 && how & WNOHANG,
            (pid_t pid, int *status, int how, struct rusage *usage), (pid, status, how, usage))
REAPING_HOOK(waitid, ended_by_info(info), type != P_ALL && how & WNOHANG,
             (idtype_t type, id_t id, siginfo_t *info, int how), (type, id, info, how))

PAUSING_HOOK(sigsuspend, (const sigset_t *mask), (mask))
PAUSING_HOOK(sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info))
PAUSING_HOOK(sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *limit),
             (set, info, limit))
/* clang-format on */

DECLARE_NEXT(kill);

/* A helper that is told to end has not kept its parent waiting. */
RUNTIME_EXPORT int kill(pid_t pid, int number)
{
    if (watches_ends() &&
        (number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGQUIT)) {
        forget_polls(NULL);
        wake_signal(wake_key(OBJECT_PROCESS, (uint64_t)(pid < 0 ? -(int64_t)pid : pid)) |
                    WAKE_IS_KILL);
    }
    return NEXT(kill)(pid, number);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
