/* A server confines itself once it has started (chroot, a new user, not dumpable, seccomp, a pid namespace, the background), and the profiler loses it or kills it.
 * Build: gcc -O2 -g -Wall -Wextra -pthread confined_daemon.c     Run: ./confined_daemon chroot|nodump|seccomp|pidns|daemon|setuid     (setuid needs root)
 * Answer: prints ok; serve has about 300 ms under main (and 300 ms more in a thread); leak_here leaks 200 blocks, 200000 bytes. */
#include "case.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

NOINLINE void serve(void)
{
    BURN_MS(300);
}
NOINLINE void leak_here(void)
{
    for (int i = 0; i < 100; i++)
        kept = malloc(1000);
}
static void *worker(void *unused)
{
    serve();
    leak_here();
    return unused;
}

#define ALLOW(name) \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

static void allow_only_own_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(read),
        ALLOW(write),
        ALLOW(close),
        ALLOW(newfstatat),
        ALLOW(fstat),
        ALLOW(ioctl),
        ALLOW(brk),
        ALLOW(mmap),
        ALLOW(munmap),
        ALLOW(mprotect),
        ALLOW(madvise),
        ALLOW(futex),
        ALLOW(clone),
        ALLOW(clone3),
        ALLOW(rseq),
        ALLOW(set_robust_list),
        ALLOW(getrandom),
        ALLOW(rt_sigaction),
        ALLOW(rt_sigprocmask),
        ALLOW(rt_sigreturn),
        ALLOW(clock_gettime),
        ALLOW(getpid),
        ALLOW(gettid),
        ALLOW(exit),
        ALLOW(exit_group),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)};
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    int status;
    if (!strcmp(argv[1], "chroot"))
        CHECK(unshare(CLONE_NEWUSER) == 0 && chroot("/usr/share") == 0 && chdir("/") == 0);
    if (!strcmp(argv[1], "nodump"))
        CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    if (!strcmp(argv[1], "setuid"))
        CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    if (!strcmp(argv[1], "seccomp"))
        allow_only_own_calls();
    if (!strcmp(argv[1], "daemon"))
        CHECK(daemon(0, 1) == 0);
    if (!strcmp(argv[1], "pidns"))
        CHECK(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
    if ((!strcmp(argv[1], "pidns") || !strcmp(argv[1], "setuid")) && fork())
        return wait(&status) < 0 || status;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    serve();
    leak_here();
    pthread_join(thread, NULL);
    puts("ok");
    return 0;
}
