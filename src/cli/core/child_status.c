/* A shell ends a loop if a command dies of SIGINT, and goes on if it exits with 130. */
#include "cli/core/child_status.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KILLED_BY = 256, SHELL_KILLED_BY = 128 };

int status_of_child(int wait_status)
{
    return WIFSIGNALED(wait_status) ? KILLED_BY + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int status_for_exit(int status)
{
    if (status <= KILLED_BY)
        return status;
    int number = status - KILLED_BY;
    fflush(NULL);
    /* A core of kymo's would overwrite the program's. RLIMIT_CORE does not stop a piped one. */
    prctl(PR_SET_DUMPABLE, 0);
    /* glibc's wrappers refuse the two signals that it keeps for itself. Zeros are SIG_DFL. */
    syscall(SYS_rt_sigaction, number, (uint64_t[4]){0}, NULL, sizeof(uint64_t));
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){1ULL << (number - 1)}, NULL,
            sizeof(uint64_t));
    kill(getpid(), number);
    /* The first process of a container cannot kill itself. */
    return SHELL_KILLED_BY + number;
}
