/* Runs parallel regions in which each of two threads works for about 100 µs.
 * With no argument it prints how many steps take that long; with that number, it runs the regions. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

enum { REGIONS = 15000, REGION_NS = 100000, TRIAL_STEPS = 100000000 };

static __attribute__((noinline)) void work(long steps)
{
    for (uint64_t value = 1; steps > 0; steps--) {
        value = value * 6364136223846793005 + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

int main(int count, char **words)
{
    if (count == 1) {
        uint64_t start = clock_now_ns();
        work(TRIAL_STEPS);
        printf("%.0f\n", (double)TRIAL_STEPS * REGION_NS / (double)(clock_now_ns() - start));
        return 0;
    }
    long steps = strtol(words[1], NULL, 10);
    for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel num_threads(2)
        work(steps);
    }
    return 0;
}
