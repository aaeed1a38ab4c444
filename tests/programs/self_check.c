/* Checks that nothing about the process differs from an unprofiled one, while it is being sampled.
 * Build: gcc -O2 -g -Wall -Wextra self_check.c -pthread -Wl,-z,now     Run: ./self_check
 * Answer: it prints ok; after_cancel_spin, on_tight_stack and with_tiny_altstack have CPU time. */
#include "case.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

enum { CANARY = 0x5a, MARGIN = 8192 };

static volatile sig_atomic_t foreign_signals;
static volatile sig_atomic_t cleanups;
static char *volatile handler_frame;

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

static void check_surroundings(void)
{
    CHECK(count_entries("/proc/self/task") == 1);
    CHECK(count_entries("/proc/self/fd") == 4);
    CHECK(!getenv("LD_PRELOAD") && !getenv("KYMO_CHANNEL"));
    CHECK(!dlerror() && !dlopen("/no/such/library", RTLD_NOW));
    errno = EDOM;
    void *volatile block = calloc(1, 1);
    free(block);
    CHECK(errno == EDOM && dlerror());
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
}

static void on_foreign_signal(int number)
{
    (void)number;
    foreign_signals++;
}

static void check_canary(const char *bytes)
{
    for (int i = 0; i < MARGIN; i++)
        CHECK(bytes[i] == CANARY);
}

NOINLINE void on_tight_stack(void)
{
    void *volatile block = malloc(1);
    free(block);
    BURN_MS(60);
}

static void check_tight_stack(void)
{
    static char room[MARGIN + 1024];
    memset(room, CANARY, sizeof room);
    ucontext_t back;
    ucontext_t there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = room + MARGIN, .ss_size = sizeof room - MARGIN};
    there.uc_link = &back;
    makecontext(&there, on_tight_stack, 0);
    CHECK(swapcontext(&back, &there) == 0);
    check_canary(room);
}

static void on_small_altstack(int number)
{
    (void)number;
    handler_frame = __builtin_frame_address(0);
    BURN_MS(60);
}

NOINLINE void with_tiny_altstack(void)
{
    BURN_MS(60);
}

/* The first stack has room for one signal frame, and the second for none. */
static void check_altstacks(void)
{
    static char room[MARGIN + (1 << 15)];
    memset(room, CANARY, sizeof room);
    stack_t small = {.ss_sp = room + MARGIN, .ss_size = (size_t)sysconf(_SC_MINSIGSTKSZ) + 1024};
    struct sigaction action = {.sa_handler = on_small_altstack, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaltstack(&small, NULL) == 0);
    raise(SIGUSR1);
    CHECK((size_t)(handler_frame - room - MARGIN) < small.ss_size);
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && sigisemptyset(&action.sa_mask));
    stack_t tiny = {.ss_sp = room + MARGIN, .ss_size = 2048};
    stack_t seen;
    if (sigaltstack(&tiny, NULL) == 0)
        CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == tiny.ss_sp && seen.ss_size == 2048);
    with_tiny_altstack();
    check_canary(room);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
}

static void use_much_stack(int number)
{
    volatile char room[1 << 20];
    for (size_t i = sizeof room; i > 0; i -= 1024)
        room[i - 1] = (char)number;
}

static void *raise_it(void *unused)
{
    raise(SIGUSR2);
    return unused;
}

/* With no alternate stack, such a handler has the thread's own. */
static void check_large_handler(void)
{
    struct sigaction action = {.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0);
    raise_it(NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, raise_it, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void clean_up(void *unused)
{
    (void)unused;
    cleanups++;
}

static void *wait_for_cancel(void *barrier)
{
    pthread_cleanup_push(clean_up, NULL);
    pthread_barrier_wait(barrier);
    pause();
    pthread_cleanup_pop(0);
    return NULL;
}

NOINLINE int after_cancel_spin(void *unused)
{
    (void)unused;
    BURN_MS(60);
    return -7;
}

static void check_threads(void)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    for (int i = 1; i <= 3; i++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, wait_for_cancel, &barrier) == 0);
        pthread_barrier_wait(&barrier);
        usleep(5000);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED && cleanups == i);
    }
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, after_cancel_spin, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
}

int main(void)
{
    check_surroundings();
    for (int number = 1; number <= SIGRTMAX; number++)
        if (number != SIGSEGV && number != SIGABRT)
            signal(number, on_foreign_signal);
    check_tight_stack();
    check_altstacks();
    check_large_handler();
    check_threads();
    CHECK(foreign_signals == 0);
    puts("ok");
    return 0;
}
