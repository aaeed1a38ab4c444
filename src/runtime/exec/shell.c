/* Starts and awaits shells, and has the hook of system. */
#include "runtime/exec/shell.h"

#include "base/digits.h"
#include "runtime/exec/follow.h"
#include "runtime/process.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <paths.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { FIRST_VERSION_WITH_DASHES = 38, NO_SHELL_STATUS = 127 };

/* While any thread is in system, the process ignores these. */
static const int terminal_signals[] = {SIGINT, SIGQUIT};
static struct sigaction programs_actions[2];
static int running_count;

DECLARE_NEXT(system);
DECLARE_NEXT(sigaction);
DECLARE_NEXT(pthread_mutex_lock);
DECLARE_NEXT(pthread_mutex_unlock);

void shell_lock(void)
{
    NEXT(pthread_mutex_lock)(&runtime_process->shell_lock);
}

void shell_unlock(void)
{
    NEXT(pthread_mutex_unlock)(&runtime_process->shell_lock);
}

int shell_spawn(pid_t *pid, const char *command, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes)
{
    bool has_dashes =
        decimal_at(gnu_get_libc_version() + strlen("2.")) >= FIRST_VERSION_WITH_DASHES;
    const char *arguments[] = {"sh", "-c", has_dashes ? "--" : command, has_dashes ? command : NULL,
                               NULL};
    return follow_spawn(pid, _PATH_BSHELL, actions, attributes, (char *const *)arguments);
}

int shell_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return -1;
    return status;
}

/* Returns those of the terminal's signals that the shell is to get with their default action. */
static sigset_t ignore_terminal(void)
{
    sigset_t restored;
    sigemptyset(&restored);
    shell_lock();
    for (size_t i = 0; i < 2; i++) {
        if (!running_count)
            NEXT(sigaction)
        (terminal_signals[i], &(struct sigaction){.sa_handler = SIG_IGN}, &programs_actions[i]);
        if (programs_actions[i].sa_handler != SIG_IGN)
            sigaddset(&restored, terminal_signals[i]);
    }
    running_count++;
    shell_unlock();
    return restored;
}

static void heed_terminal(void)
{
    shell_lock();
    running_count--;
    for (size_t i = 0; !running_count && i < 2; i++)
        NEXT(sigaction)(terminal_signals[i], &programs_actions[i], NULL);
    shell_unlock();
}

static void end_cancelled(void *pid)
{
    kill(*(pid_t *)pid, SIGKILL);
    shell_wait(*(pid_t *)pid);
    heed_terminal();
}

static int wait_or_be_cancelled(pid_t pid)
{
    int status;
    pthread_cleanup_push(end_cancelled, &pid);
    status = shell_wait(pid);
    pthread_cleanup_pop(false);
    return status;
}

static int run_command(const char *command)
{
    sigset_t restored = ignore_terminal();
    sigset_t child;
    sigset_t programs_mask;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child, &programs_mask);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setsigmask(&attributes, &programs_mask);
    pid_t pid = 0;
    int error = shell_spawn(&pid, command, NULL, &attributes);
    int status = error ? W_EXITCODE(NO_SHELL_STATUS, 0) : wait_or_be_cancelled(pid);
    heed_terminal();
    pthread_sigmask(SIG_SETMASK, &programs_mask, NULL);
    if (error)
        errno = error;
    return status;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RUNTIME_EXPORT int system(const char *command)
{
    runtime_settings();
    if (!runtime_process)
        return NEXT(system)(command);
    return command ? run_command(command) : run_command("exit 0") == 0;
}
