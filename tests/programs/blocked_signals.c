/* A worker blocks every signal and later collects pending ones itself, as sigwait and signalfd servers do.
 * Build: gcc -O2 -g -Wall -Wextra blocked_signals.c -o blocked_signals -pthread     Run: ./blocked_signals
 * Answer: the program still prints ok (it saw no foreign signal); masked_spin (under masked_worker) and open_spin (under main) each have 40-60% self time. */
#include "case.h"

#include <pthread.h>
#include <signal.h>

NOINLINE void masked_spin(void)
{
    BURN_MS(300);
}
NOINLINE void open_spin(void)
{
    BURN_MS(300);
}

NOINLINE void *masked_worker(void *stray)
{
    sigset_t all;
    struct timespec now = {0, 0};
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    masked_spin();
    *(int *)stray = sigtimedwait(&all, NULL, &now);
    return NULL;
}

int main(void)
{
    pthread_t t;
    int stray;
    CHECK(pthread_create(&t, NULL, masked_worker, &stray) == 0);
    open_spin();
    pthread_join(t, NULL);
    CHECK(stray == -1);
    puts("ok");
    return 0;
}
