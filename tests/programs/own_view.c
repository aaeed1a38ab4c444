/* Prints what a process can see of itself. Each argument chooses an aspect.
 * Build: gcc -O2 -g -Wall -Wextra own_view.c -pthread     Run: ./own_view ASPECT...
 * Answer: whatever it prints unprofiled. It holds no address, process id or time. */
#include "case.h"
#include "habits.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

static char **arguments;
static char **main_variables;
static int errno_at_main;
static struct mallinfo2 heap_at_main;

static void print_list(const char *label, char **words)
{
    for (; *words; words++)
        printf("%s: %s\n", label, *words);
    fflush(stdout);
}

static void environment(void)
{
    print_list("argument", arguments);
    print_list("environ", environ);
    print_list("third argument", main_variables);
    printf("executed as %s\n", (const char *)getauxval(AT_EXECFN));
}

static void environment_of_children(void)
{
    char *command[] = {"env", NULL};
    char *odd[] = {"B=1", "no value", "A=2", "B=3", "LD_PRELOAD=", "=", NULL};
    pid_t child;
    CHECK(system("env") == 0);
    print_list("after system", environ);
    CHECK(pclose(popen("env", "w")) == 0);
    print_list("after popen", environ);
    wordexp_t words;
    CHECK(wordexp("$(env) ${LD_PRELOAD:-none}", &words, 0) == 0);
    print_list("wordexp", words.we_wordv);
    CHECK(posix_spawnp(&child, "env", NULL, NULL, command, odd) == 0 && wait(NULL) == child);
    if (fork() == 0) {
        print_list("after fork", environ);
        clearenv();
        CHECK(system("env") == 0 && !environ);
        execvp("env", command);
        _exit(1);
    }
    wait(NULL);
    CHECK(execv("/no/such/program", command) < 0);
    print_list("after a failed exec", environ);
    execvp("env", command);
}

/* Language runtimes and allocators that start before the C library find the vector in this way. */
static void auxiliary_vector(void)
{
    char **end = main_variables;
    while (*end)
        end++;
    unsigned long page_bytes = 0;
    for (const ElfW(auxv_t) *entry = (const void *)(end + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == AT_PAGESZ)
            page_bytes = entry->a_un.a_val;
    printf("after the environment, AT_PAGESZ is %lu\n", page_bytes);
}

static void print_strings(const char *path)
{
    FILE *file = fopen(path, "r");
    CHECK(file);
    char *text = NULL;
    size_t room = 0;
    while (getdelim(&text, &room, '\0', file) > 0)
        if (*text)
            puts(text);
    free(text);
    fclose(file);
}

static void environment_in_proc(void)
{
    print_strings("/proc/self/cmdline");
    print_strings("/proc/self/environ");
}

static void descriptors(void)
{
    for (int fd = 0; fd < 1024; fd++) {
        struct stat status;
        if (fstat(fd, &status) == 0)
            printf("%d: type %o, flags %o, %d\n", fd, status.st_mode & S_IFMT, fcntl(fd, F_GETFL),
                   fcntl(fd, F_GETFD));
    }
    printf("the next is %d\n", open("/", O_RDONLY));
}

static void print_set(const char *label, const sigset_t *set)
{
    printf("%s:", label);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(set, number) == 1)
            printf(" %d", number);
    putchar('\n');
}

static void *print_signals(void *unused)
{
    BURN_MS(15);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && (action.sa_handler || action.sa_flags))
            printf("%d: %s, flags %x\n", number,
                   action.sa_handler == SIG_IGN   ? "ignored"
                   : action.sa_handler == SIG_DFL ? "default"
                                                  : "handled",
                   action.sa_flags);
    }
    sigset_t set;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0);
    print_set("blocked", &set);
    CHECK(sigpending(&set) == 0);
    print_set("pending", &set);
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0);
    printf("alternate stack: %zu bytes, flags %x\n", stack.ss_size, stack.ss_flags);
    fflush(stdout);
    return unused;
}

static void in_thread(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void signals(void)
{
    print_signals(NULL);
    in_thread(print_signals);
    if (fork() == 0)
        print_signals(NULL);
    wait(NULL);
}

static void limits(void)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        CHECK(getrlimit(resource, &limit) == 0);
        printf("limit %d: %lu, %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    }
    for (int kind = ITIMER_REAL; kind <= ITIMER_PROF; kind++) {
        struct itimerval timer;
        CHECK(getitimer(kind, &timer) == 0);
        printf("timer %d is %s\n", kind, timerisset(&timer.it_value) ? "set" : "clear");
    }
}

static void attributes(void)
{
    char text[PATH_MAX];
    cpu_set_t processors;
    int death_signal;
    int is_reaper;
    CHECK(sched_getaffinity(0, sizeof processors, &processors) == 0);
    CHECK(prctl(PR_GET_PDEATHSIG, &death_signal) == 0);
    CHECK(prctl(PR_GET_CHILD_SUBREAPER, &is_reaper) == 0 && prctl(PR_GET_NAME, text) == 0);
    printf("name %s, umask %o, personality %x\n", text, umask(0), personality(0xffffffff));
    printf("folder %s, locale %s\n", getcwd(text, sizeof text), setlocale(LC_ALL, NULL));
    printf("nice %d, policy %d, %d processors, timer slack %d\n", getpriority(PRIO_PROCESS, 0),
           sched_getscheduler(0), CPU_COUNT(&processors), prctl(PR_GET_TIMERSLACK));
    printf("death signal %d, reaper %d, dumpable %d, no huge pages %d\n", death_signal, is_reaper,
           prctl(PR_GET_DUMPABLE), prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0));
    printf("wait gives %d\n", waitpid(-1, NULL, WNOHANG | __WALL));
    struct stat threads;
    CHECK(stat("/proc/self/task", &threads) == 0);
    printf("%lu threads\n", (unsigned long)threads.st_nlink - 2);
    print_strings("/proc/self/oom_score_adj");
}

static void *print_errors(void *unused)
{
    int error = errno;
    const char *message = dlerror();
    printf("errno %d, dlerror %s\n", error, message ? message : "none");
    return unused;
}

static void errors(void)
{
    errno = errno_at_main;
    print_errors(NULL);
    in_thread(print_errors);
}

static void print_heap(const char *label, struct mallinfo2 heap)
{
    printf("%s: %zu bytes, %zu in use, %zu mapped, %zu free blocks\n", label, heap.arena,
           heap.uordblks, heap.hblkhd, heap.ordblks + heap.smblks);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void heap(void)
{
    print_heap("at main", heap_at_main);
    void *volatile block = realloc(calloc(3, 100), 5000);
    free(block);
    fclose(fopen("/proc/self/stat", "r"));
    BURN_MS(15);
    print_heap("after work", mallinfo2());
    CHECK(system("true") == 0);
    print_heap("after system", mallinfo2());
    in_thread(do_nothing);
    printf("after a thread: %zu bytes\n", mallinfo2().arena);
}

/* A program asks whether an optional library is there by looking for one of its functions. */
static void optional_functions(void)
{
    static const char *const names[] = {
        "GC_init", "GOMP_parallel", "omp_set_lock", "omp_get_max_threads",
        "_Znwm",   "_ZdlPv",        "__asan_init",  "mallctl"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        printf("%s is %s\n", names[i], dlsym(RTLD_DEFAULT, names[i]) ? "there" : "missing");
}

static void *print_depth(void *unused)
{
    void *frames[32];
    printf("%d frames\n", backtrace(frames, 32));
    pthread_attr_t own;
    size_t stack_bytes;
    CHECK(pthread_getattr_np(pthread_self(), &own) == 0);
    CHECK(pthread_attr_getstacksize(&own, &stack_bytes) == 0);
    if (gettid() != getpid())
        printf("%zu bytes of stack\n", stack_bytes);
    return unused;
}

static void stacks(void)
{
    print_depth(NULL);
    in_thread(print_depth);
}

static void thread_keys(void)
{
    int count = 0;
    for (pthread_key_t key; pthread_key_create(&key, NULL) == 0;)
        count++;
    printf("%d keys\n", count);
}

int main(int argc, char **argv, char **variables)
{
    errno_at_main = errno;
    heap_at_main = mallinfo2();
    arguments = argv;
    main_variables = variables;
    static const Habit habits[] = {
        HABIT(environment),
        HABIT(environment_of_children),
        HABIT(auxiliary_vector),
        HABIT(environment_in_proc),
        HABIT(descriptors),
        HABIT(signals),
        HABIT(limits),
        HABIT(attributes),
        HABIT(errors),
        HABIT(heap),
        HABIT(optional_functions),
        HABIT(stacks),
        HABIT(thread_keys),
        {0},
    };
    CHECK(argc > 1);
    return run_habits(habits, argv);
}
