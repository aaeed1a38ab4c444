/* An SA_ONSTACK handler in a thread with no alternate stack has all of that thread's stack.
 * Build: gcc -O2 -g -Wall -Wextra -pthread handler_stacks.c     Run: ./handler_stacks
 * Answer: it prints ok; use_stack has CPU time, under raise_it. */
#include "case.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

enum { THREAD_STACK_BYTES = 32 << 20, USED_BYTES = 24 << 20 };

static pthread_barrier_t installed;
static char *volatile handler_frame;
static volatile sig_atomic_t ticks;
static sigjmp_buf back;

NOINLINE void use_stack(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_signo == number && info->si_code == SI_TKILL);
    sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGWINCH);
    volatile char room[USED_BYTES];
    for (size_t i = sizeof room; i > 0; i -= 4096)
        room[i - 1] = (char)number;
    handler_frame = __builtin_frame_address(0);
    BURN_MS(60);
}

NOINLINE void *raise_it(void *unused)
{
    pthread_barrier_wait(&installed);
    raise(SIGUSR1);
    CHECK((size_t)((char *)__builtin_frame_address(0) - handler_frame) < 64 << 10);
    /* What the handler wrote in its context has taken effect. */
    sigset_t mask;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGWINCH));
    return unused;
}

static void check_thread_that_came_first(void)
{
    pthread_t thread;
    pthread_attr_t large;
    pthread_attr_init(&large);
    pthread_attr_setstacksize(&large, THREAD_STACK_BYTES);
    pthread_barrier_init(&installed, NULL, 2);
    CHECK(pthread_create(&thread, &large, raise_it, NULL) == 0);
    struct sigaction action = {.sa_sigaction = use_stack, .sa_flags = SA_ONSTACK | SA_SIGINFO};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    pthread_barrier_wait(&installed);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void jump_back(int number)
{
    siglongjmp(back, number);
}

static void check_what_the_program_is_told(void)
{
    struct sigaction seen;
    CHECK(sigaction(SIGUSR2, &(struct sigaction){.sa_handler = jump_back, .sa_flags = SA_ONSTACK},
                    NULL) == 0);
    CHECK(sigaction(SIGUSR2, NULL, &seen) == 0 && seen.sa_handler == jump_back);
    CHECK((seen.sa_flags & (SA_ONSTACK | SA_SIGINFO)) == SA_ONSTACK);
    if (!sigsetjmp(back, 1))
        raise(SIGUSR2);
    CHECK(signal(SIGUSR2, SIG_DFL) == jump_back);
}

static void spoil_registers(int number)
{
    volatile double real = number;
    real = real * real / 3;
    ticks++;
}

static void check_registers_survive(void)
{
    struct sigaction action = {.sa_handler = spoil_registers, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL) == 0);
    double sum = 0;
    long count = 0;
    for (; ticks < 300; count++)
        sum += 0.5;
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0 && sum == (double)count / 2);
}

int main(void)
{
    check_thread_that_came_first();
    check_what_the_program_is_told();
    check_registers_survive();
    puts("ok");
    return 0;
}
