/* Starts processes and programs in ways that are allowed but rare.
 * Build: gcc -O2 -g -Wall -Wextra rare_starts.c -pthread     Run: ./rare_starts HABIT...
 * Answer: whatever it prints unprofiled. It holds no address, process id or time. */
#include "case.h"
#include "habits.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/sched.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile nowhere = (void *)8;
static char *no_words[] = {NULL};
static char *true_command[] = {"true", NULL};

static void show_error(const char *label, int result)
{
    printf("%s: %d, %s\n", label, result, strerrorname_np(errno));
}

static void show_end(const char *label)
{
    int status;
    CHECK(waitpid(-1, &status, __WALL) > 0);
    printf("%s: status %x\n", label, status);
}

static void write_script(const char *path, const char *text)
{
    int fd = creat(path, 0755);
    CHECK(fd >= 0 && write(fd, text, strlen(text)) > 0 && close(fd) == 0);
}

static int use_hooks(void *unused)
{
    (void)unused;
    void *volatile block = malloc(100);
    free(block);
    close(open("/", O_RDONLY));
    BURN_MS(10);
    return 3;
}

static void failing_execs(void)
{
    write_script("orphan", "#!/no/such/shell\n");
    write_script("loop", "#!./loop\n");
    write_script("bare", "echo a script with no first line\n");
    const char *paths[] = {"./orphan", "./loop", "./bare", "/", "", "/etc/passwd"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        pid_t child;
        show_error(paths[i], execv(paths[i], true_command));
        printf("spawned: %d\n", posix_spawn(&child, paths[i], NULL, NULL, true_command, environ));
    }
    show_error("no descriptor", fexecve(99, true_command, environ));
    execvp("./bare", true_command);
}

static void bad_exec_pointers(void)
{
    show_error("path", execve(nowhere, true_command, environ));
    show_error("arguments", execve("/bin/true", nowhere, environ));
    show_error("environment", execve("/bin/true", true_command, nowhere));
}

static void exec_of_memory(void)
{
    int fd = memfd_create("program", MFD_CLOEXEC);
    CHECK(sendfile(fd, open("/usr/bin/env", O_RDONLY), NULL, 1 << 30) > 0);
    if (fork() == 0)
        _exit(fexecve(fd, (char *[]){"env", NULL}, environ));
    show_end("fexecve");
    if (fork() == 0)
        _exit(execveat(fd, "", (char *[]){"env", NULL}, environ, AT_EMPTY_PATH));
    show_end("execveat");
    if (fork() == 0)
        _exit((int)syscall(SYS_execve, "/usr/bin/env", (char *[]){"env", NULL}, environ));
    show_end("the system call");
}

static int spawn_true(char **words, char **variables)
{
    pid_t child;
    int error = posix_spawn(&child, "/bin/true", NULL, NULL, words, variables);
    CHECK(error || waitpid(child, NULL, 0) == child);
    return error;
}

/* As xargs does, it looks for the longest command line that the kernel takes. */
static void longest_command(void)
{
    static char word[128 << 10];
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){512 << 10, 512 << 10}) == 0);
    size_t length = 0;
    for (size_t step = sizeof word / 2; step; step /= 2) {
        memset(word, 'a', length + step);
        word[length + step] = '\0';
        if (spawn_true((char *[]){"true", word, NULL}, no_words) == 0)
            length += step;
    }
    printf("%zu bytes\n", length);
}

static void *spawn_with_many_variables(void *unused)
{
    static char *variables[10001];
    for (size_t i = 0; i < 10000; i++)
        variables[i] = "A=1";
    printf("spawned: %d\n", spawn_true(true_command, variables));
    return unused;
}

static void many_variables_on_small_stack(void)
{
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)PTHREAD_STACK_MIN + (16 << 10));
    pthread_attr_setguardsize(&small, 1 << 20);
    CHECK(pthread_create(&thread, &small, spawn_with_many_variables, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

/* Closing any descriptor of a file drops the process's record locks on it. */
static void locked_script(void)
{
    write_script("locked", "#!/bin/sh\n");
    int fd = open("locked", O_RDONLY);
    pid_t child;
    CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0);
    CHECK(posix_spawn(&child, "./locked", NULL, NULL, true_command, environ) == 0);
    show_end("script");
    struct flock other = {.l_type = F_WRLCK};
    CHECK(fcntl(fd, F_OFD_GETLK, &other) == 0);
    puts(other.l_type == F_UNLCK ? "the lock is gone" : "the lock is held");
}

static void bare_forks(void)
{
    static char stack[256 << 10] __attribute__((aligned(16)));
    if (_Fork() == 0)
        _exit(use_hooks(NULL));
    show_end("_Fork");
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
        _exit(use_hooks(NULL));
    show_end("the system call");
    const int kinds[] = {0, CLONE_FILES, CLONE_VM | CLONE_VFORK,
                         CLONE_VM | CLONE_VFORK | CLONE_SIGHAND};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        CHECK(clone(use_hooks, stack + sizeof stack, kinds[i], NULL) > 0);
        show_end("clone");
    }
    use_hooks(NULL);
}

static void *fork_and_exec(void *unused)
{
    if (fork() == 0) {
        use_hooks(NULL);
        pthread_exit(NULL);
    }
    show_end("fork in a thread");
    use_hooks(NULL);
    execlp("echo", "echo", "exec in a thread", NULL);
    return unused;
}

static void from_a_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fork_and_exec, NULL) == 0);
    for (;;)
        use_hooks(NULL);
}

/* A debugger or a sandbox is told of each signal that its child gets. */
static void traced_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            unsupported("ptrace");
        raise(SIGSTOP);
        BURN_MS(20);
        execlp("awk", "awk", "BEGIN { while (i < 500000) i++ }", NULL);
    }
    int status;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        printf("stopped by %d\n", WSTOPSIG(status));
        CHECK(ptrace(PTRACE_CONT, child, NULL, NULL) == 0);
    }
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

/* Before glibc 2.15, it gave a file that the kernel could not run to the shell. */
static void old_spawn(void)
{
#if defined(__x86_64__)
    __asm__(".symver first_posix_spawn, posix_spawn@GLIBC_2.2.5");
    extern __typeof__(posix_spawn) first_posix_spawn;
    write_script("bare", "echo a script with no first line\n");
    pid_t child;
    int error = first_posix_spawn(&child, "./bare", NULL, NULL, true_command, environ);
    wait(NULL);
    printf("spawned: %d\n", error);
#else
    unsupported("a C library with two versions of posix_spawn");
#endif
}

static int write_often(void *unused)
{
    (void)unused;
    for (int i = 0; i < 20000; i++) {
        int fd = open("/dev/null", O_WRONLY);
        if (write(fd, "a", 1) != 1 || close(fd) != 0)
            return 1;
    }
    return 0;
}

/* The two processes run at once, with the same thread-local variables. */
static void clone_in_shared_memory(void)
{
    static char stack[256 << 10] __attribute__((aligned(16)));
    CHECK(close(open("/dev/null", O_WRONLY)) == 0);
    CHECK(clone(write_often, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL) > 0);
    CHECK(write_often(NULL) == 0);
    show_end("clone");
}

static void exec_under_landlock(void)
{
    struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE};
    long rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0)
        unsupported("Landlock");
    struct landlock_path_beneath_attr system_files = {LANDLOCK_ACCESS_FS_READ_FILE,
                                                      open("/usr", O_PATH | O_CLOEXEC)};
    CHECK(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &system_files, 0) == 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_landlock_restrict_self, rules, 0) == 0);
    execlp("env", "env", NULL);
}

static void show_job(int end, pid_t job)
{
    bool has_ended = poll(&(struct pollfd){.fd = end}, 1, 5000) == 1;
    puts(has_ended ? "the job has ended" : "the job is still stopped");
    if (!has_ended)
        kill(job, SIGKILL);
}

/* Returns the job, whose parent leads the group and ends at once. `holds_group` adds a child of this
 * process to the group, which keeps it from being orphaned for a while. */
static pid_t leave_stopped_job(int *end, bool holds_group)
{
    int ends[2];
    pid_t job;
    pid_t holder = holds_group ? fork() : -1;
    if (holder == 0)
        _exit(usleep(700000));
    CHECK(pipe(ends) == 0 && (!holds_group || setpgid(holder, holder) == 0));
    if (fork() == 0) {
        CHECK(setpgid(0, holds_group ? holder : 0) == 0);
        if ((job = fork()) == 0)
            _exit(raise(SIGSTOP));
        CHECK(waitpid(job, NULL, WUNTRACED) == job);
        _exit(write(ends[1], &job, sizeof job) != sizeof job);
    }
    CHECK(close(ends[1]) == 0 && read(ends[0], &job, sizeof job) == sizeof job);
    *end = ends[0];
    return job;
}

/* The kernel hangs up on a stopped job once no parent in its session is left to continue it: whether
 * the last one has been reaped or not, and whether it is the job's own or another member's. */
static void stopped_orphan(void)
{
    int end;
    pid_t job = leave_stopped_job(&end, false);
    show_end("its parent");
    show_job(end, job);
    job = leave_stopped_job(&end, false);
    show_job(end, job);
    show_end("its parent");
    job = leave_stopped_job(&end, true);
    show_job(end, job);
}

/* Launchers use the system call, since the C library refuses to touch its own signals. */
static void bare_signal_reset(void)
{
    if (fork() == 0) {
        const unsigned long default_action[4] = {0};
        for (int number = 1; number < NSIG; number++)
            syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(unsigned long));
        BURN_MS(30);
        _exit(0);
    }
    show_end("child");
}

static void child_with_cleared_handlers(void)
{
    struct clone_args request = {.flags = CLONE_CLEAR_SIGHAND, .exit_signal = SIGCHLD};
    long child = syscall(SYS_clone3, &request, sizeof request);
    if (child < 0)
        unsupported("clone3");
    if (child == 0) {
        use_hooks(NULL);
        BURN_MS(30);
        _exit(0);
    }
    show_end("child");
}

static volatile sig_atomic_t is_child;
static volatile sig_atomic_t children;
static volatile sig_atomic_t failed_children;

static void fork_and_return(int number)
{
    (void)number;
    int status = 0;
    is_child = (children % 2 ? fork : _Fork)() == 0;
    if (is_child)
        return;
    wait(&status);
    children++;
    failed_children += status != 0;
    ualarm(200, 0);
}

/* Each child goes on with the call that the signal interrupted. */
static void fork_in_handler(void)
{
    int fd = open("/dev/null", O_WRONLY);
    signal(SIGALRM, fork_and_return);
    ualarm(200, 0);
    while (!is_child && children < 100)
        CHECK(write(fd, "a", 1) == 1);
    signal(SIGALRM, SIG_IGN);
    if (is_child)
        _exit(write(fd, "a", 1) != 1);
    printf("%d children failed\n", failed_children);
}

static void exec_env(int number)
{
    (void)number;
    execl("/usr/bin/env", "env", NULL);
}

static void exec_in_handler(void)
{
    signal(SIGALRM, exec_env);
    ualarm(10000, 0);
    for (;;)
        close(-1);
}

int main(int argc, char **argv)
{
    static const Habit habits[] = {
        HABIT(failing_execs),
        HABIT(bad_exec_pointers),
        HABIT(exec_of_memory),
        HABIT(longest_command),
        HABIT(many_variables_on_small_stack),
        HABIT(locked_script),
        HABIT(bare_forks),
        HABIT(from_a_thread),
        HABIT(traced_child),
        HABIT(old_spawn),
        HABIT(clone_in_shared_memory),
        HABIT(exec_under_landlock),
        HABIT(stopped_orphan),
        HABIT(bare_signal_reset),
        HABIT(child_with_cleared_handlers),
        HABIT(fork_in_handler),
        HABIT(exec_in_handler),
        {0},
    };
    CHECK(argc > 1);
    return run_habits(habits, argv);
}
