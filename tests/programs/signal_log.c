/* Prints a line for each signal that it gets: its number, and the value of one from sigqueue.
 * Build: gcc -O2 -g -Wall -Wextra signal_log.c     Run: ./signal_log [child]
 * Answer: after `ready PID`, one line for each signal sent to it or to its group. SIGRTMAX ends it.
 * With `child` it forks, and the child's lines begin with that word. */
#include "case.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    pid_t child = argc > 1 ? fork() : -1;
    if (child)
        printf("ready %d\n", getpid());
    for (;;) {
        siginfo_t info;
        int number = sigwaitinfo(&all, &info);
        if (number == SIGRTMAX)
            break;
        if (number > 0 && !child)
            printf("%s %d\n", argv[1], number);
        else if (number > 0 && info.si_code == SI_QUEUE)
            printf("%d=%d\n", number, info.si_value.sival_int);
        else if (number > 0)
            printf("%d\n", number);
    }
    if (child > 0)
        CHECK(kill(child, SIGRTMAX) == 0 && waitpid(child, NULL, 0) == child);
}
