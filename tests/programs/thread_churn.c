/* 1000 threads, four at a time, each live for about 0.3 ms of CPU: less than one sampling period at 1 kHz.
 * Build: gcc -O2 -g -Wall -Wextra thread_churn.c -o thread_churn -pthread     Run: ./thread_churn
 * Answer: steady_spin (under main) has 30-60% of CPU time; the brief threads' time is on brief_spin or on [unsampled], never dropped; brief_worker makes 1000 allocations of 64 bytes and leaks none. */
#include "case.h"

#include <pthread.h>

static long brief_total_us;

NOINLINE void brief_spin(void)
{
    long start = cpu_us();
    BURN_US(270);
    __atomic_fetch_add(&brief_total_us, cpu_us() - start, __ATOMIC_RELAXED);
}

NOINLINE void steady_spin(long us)
{
    BURN_US(us);
}

NOINLINE void *brief_worker(void *arg)
{
    void *volatile block = malloc(64);
    brief_spin();
    free(block);
    return arg;
}

int main(void)
{
    for (int round = 0; round < 250; round++) {
        pthread_t t[4];
        for (int i = 0; i < 4; i++)
            CHECK(pthread_create(&t[i], NULL, brief_worker, NULL) == 0);
        for (int i = 0; i < 4; i++)
            pthread_join(t[i], NULL);
    }
    steady_spin(brief_total_us); /* exactly as much again */
    puts("ok");
    return 0;
}
