/* Confines itself in one of several ways, and then works, allocates and starts a thread.
 * Build: gcc -O2 -g -Wall -Wextra -pthread self_confined.c     Run: ./self_confined WAY [COMMAND...]
 * Answer: it prints ok; before has CPU time, and so has after where the way allows a timer. */
#include "case.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ANSWER(name, answer) \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, answer)
#define ALLOW(name) ANSWER(name, SECCOMP_RET_ALLOW)
#define KILL(name) ANSWER(name, SECCOMP_RET_KILL_PROCESS)
#define INSTALL(flags, ...)                                                        \
    do {                                                                           \
        struct sock_filter rules[] = {LOAD(nr), __VA_ARGS__};                      \
        struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};          \
        CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);                        \
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) == 0); \
    } while (0)

static void *volatile kept;
static volatile int has_started;

/* It reads no clock, which some ways forbid. */
static void count_for_a_while(void)
{
    for (unsigned long i = 0, x = 1; i < 100000000; i++) {
        x = x * 6364136223846793005UL + 1;
        __asm__ volatile("" : "+r"(x));
    }
}

NOINLINE void before(void)
{
    BURN_MS(60);
}

NOINLINE void *after(void *unused)
{
    count_for_a_while();
    kept = malloc(1000);
    return unused;
}

static void *count_for_ever(void *unused)
{
    for (has_started = 1; has_started;)
        count_for_a_while();
    return unused;
}

static void end_with_bare_calls(long exit_call)
{
    after(NULL);
    CHECK(write(STDOUT_FILENO, "ok\n", 3) == 3);
    syscall(exit_call, 0);
}

static void forbid_signals_in_every_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, count_for_ever, NULL) == 0);
    while (!has_started)
        usleep(1000);
    INSTALL(SECCOMP_FILTER_FLAG_TSYNC, ALLOW(write), ALLOW(exit_group),
            BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS));
    end_with_bare_calls(SYS_exit_group);
}

/* As libseccomp does, to learn what the kernel has. */
static void only_ask(void)
{
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) == -1 && errno == EINVAL);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) == -1 && errno == EFAULT);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 4096) == -1 && errno == EFAULT);
    INSTALL(0, KILL(reboot), ANSWER(mount, SECCOMP_RET_ERRNO | EPERM),
            BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW));
}

static long locked_kib(void)
{
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmLck:", strlen("VmLck:")) == 0)
            kib = strtol(line + strlen("VmLck:"), NULL, 10);
    fclose(status);
    return kib;
}

static void lock_memory(void)
{
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){4 << 20, 4 << 20}) == 0);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    CHECK(locked_kib() > 1024 && locked_kib() < 4096);
}

static void confine(const char *way)
{
    if (strcmp(way, "strict") == 0) {
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
        end_with_bare_calls(SYS_exit);
    } else if (strcmp(way, "no_signals") == 0) {
        forbid_signals_in_every_thread();
    } else if (strcmp(way, "no_timers") == 0) {
        INSTALL(0, KILL(timer_create), KILL(shmat), ANSWER(prctl, SECCOMP_RET_TRAP),
                BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW));
    } else if (strcmp(way, "by_argument") == 0) {
        INSTALL(0, BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_prctl, 0, 3), LOAD(args),
                BPF_JUMP(BPF_JMP | BPF_JEQ, PR_GET_NAME, 0, 1),
                BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW));
    } else if (strcmp(way, "harmless") == 0) {
        only_ask();
    } else if (strcmp(way, "no_counter") == 0) {
        CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
    } else {
        CHECK(strcmp(way, "mlockall") == 0);
        lock_memory();
    }
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    kept = malloc(1);
    before();
    confine(argv[1]);
    if (argc > 2)
        execvp(argv[2], argv + 2);
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    CHECK(pthread_create(&thread, &small, after, NULL) == 0 && pthread_join(thread, NULL) == 0);
    after(NULL);
    puts("ok");
    return 0;
}
