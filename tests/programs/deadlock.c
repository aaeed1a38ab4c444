/* Two threads each hold the lock that the other wants, and a third waits behind them.
 * Build: gcc -O2 -g -Wall -Wextra deadlock.c -o deadlock -pthread     Run: ./deadlock
 * Answer: it prints "stuck" and hangs. The cycle is of savings and checking, without bystander. */
#include "case.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t savings = PTHREAD_MUTEX_INITIALIZER, checking = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all_hold;

// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function
#define TRANSFER(name, first, second)    \
    NOINLINE void *name(void *unused)    \
    {                                    \
        pthread_mutex_lock(&(first));    \
        pthread_barrier_wait(&all_hold); \
        pthread_mutex_lock(&(second));   \
        return unused;                   \
    }
TRANSFER(deposit, checking, savings)
TRANSFER(withdraw, savings, checking)
// NOLINTEND(bugprone-macro-parentheses)

NOINLINE void *bystander(void *unused)
{
    pthread_barrier_wait(&all_hold);
    pthread_mutex_lock(&savings);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&all_hold, NULL, 4);
    pthread_create(&thread, NULL, deposit, NULL);
    pthread_create(&thread, NULL, withdraw, NULL);
    pthread_create(&thread, NULL, bystander, NULL);
    pthread_barrier_wait(&all_hold);
    usleep(300000);
    puts("stuck");
    fflush(stdout);
    pthread_join(thread, NULL);
    return 0;
}
