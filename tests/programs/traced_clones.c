/* Makes children with CLONE_PTRACE, so that whoever traces it at that moment gets them too.
 * Build: gcc -O2 -g -Wall -Wextra traced_clones.c -o traced_clones     Run: ./traced_clones
 * Answer: it prints ok, and no child stays stopped. */
#include "case.h"

#include <linux/sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Copying its page tables keeps the parent inside the call for most of the time. */
char ballast[64 << 20];

int main(void)
{
    alarm(30);
    memset(ballast, 1, sizeof ballast);
    for (int i = 0; i < 200; i++) {
        long flags = CLONE_PTRACE | SIGCHLD | (i % 2 ? CLONE_VFORK : 0);
        pid_t child = (pid_t)syscall(SYS_clone, flags, 0, 0, 0, 0);
        if (!child)
            _exit(0);
        int status;
        CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    }
    puts("ok");
    return 0;
}
