/* A signalfd, and a place for the signals that cannot be left blocked. */
#include "record/target/signal_inbox.h"

#include "util/failure.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_LIBC_SIGNAL = 32 };

/* The kernel calls no handler for a real fault whose signal is blocked. */
static const int faults[] = {SIGABRT, SIGBUS, SIGSEGV, SIGTRAP};
static SentSignal diverted[G_N_ELEMENTS(faults)];

/* glibc will neither block its own two signals, nor let sigaction touch them. */
static void set_libc_action(int index, const uint64_t *action, uint64_t *earlier)
{
    syscall(SYS_rt_sigaction, FIRST_LIBC_SIGNAL + index, action, earlier, sizeof(uint64_t));
}

bool signal_inbox_open(SignalInbox *inbox, GError **error)
{
    sigset_t signals;
    sigfillset(&signals);
    inbox->fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (inbox->fd < 0)
        return fail(error, "cannot wait for signals: %s", g_strerror(errno));
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        struct sigaction action;
        sigaction(faults[i], NULL, &action);
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            sigdelset(&signals, faults[i]);
    }
    sigprocmask(SIG_BLOCK, &signals, &inbox->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inbox->child_action);
    for (int i = 0; i < LIBC_SIGNAL_COUNT; i++)
        set_libc_action(i, (uint64_t[4]){(uintptr_t)SIG_IGN}, inbox->libc_actions[i]);
    return true;
}

void signal_inbox_close(SignalInbox *inbox)
{
    if (inbox->fd >= 0)
        close(inbox->fd);
    inbox->fd = -1;
}

bool signal_inbox_take(const SignalInbox *inbox, SentSignal *signal)
{
    struct signalfd_siginfo info;
    if (read(inbox->fd, &info, sizeof info) == sizeof info) {
        *signal = (SentSignal){(int)info.ssi_signo, info.ssi_code, (pid_t)info.ssi_pid,
                               info.ssi_uid, info.ssi_ptr};
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        if (__atomic_exchange_n(&diverted[i].number, 0, __ATOMIC_ACQUIRE)) {
            *signal = diverted[i];
            signal->number = faults[i];
            return true;
        }
    }
    return false;
}

bool signal_inbox_divert(const siginfo_t *info)
{
    if (info->si_code > SI_USER || (info->si_code == SI_TKILL && info->si_pid == getpid()))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        if (faults[i] != info->si_signo)
            continue;
        uint64_t value = info->si_code == SI_QUEUE ? (uintptr_t)info->si_ptr : 0;
        diverted[i] = (SentSignal){0, info->si_code, info->si_pid, info->si_uid, value};
        __atomic_store_n(&diverted[i].number, faults[i], __ATOMIC_RELEASE);
    }
    /* This makes the descriptor readable. */
    kill(getpid(), SIGCHLD);
    return true;
}

static bool is_continued(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

static long count_sleeps(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

bool signal_inbox_stop_process(int number)
{
    /* The child may have stopped by a signal that both were started with ignored. */
    struct sigaction earlier = {0};
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &earlier);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    long sleeps = count_sleeps();
    if (!is_continued())
        raise(number);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* Another stop signal takes a pending SIGCONT away, so that alone would not tell. */
    bool has_stopped = is_continued() || count_sleeps() != sleeps;
    sigaction(number, &earlier, NULL);
    return has_stopped;
}

void signal_inbox_restore(const SignalInbox *inbox)
{
    for (int i = 0; i < LIBC_SIGNAL_COUNT; i++)
        set_libc_action(i, inbox->libc_actions[i], NULL);
    sigaction(SIGCHLD, &inbox->child_action, NULL);
    sigprocmask(SIG_SETMASK, &inbox->mask, NULL);
}
