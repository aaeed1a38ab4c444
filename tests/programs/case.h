/* What the programs with known answers share. Include it first. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline, noipa))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define CHECK(c)                                                 \
    do {                                                         \
        if (!(c)) {                                              \
            fprintf(stderr, "FAIL line %d: %s\n", __LINE__, #c); \
            exit(1);                                             \
        }                                                        \
    } while (0)

static inline long cpu_us(void)
{
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1000000L + t.tv_nsec / 1000;
}

/* A macro, so that the time is the calling function's own. */
#define BURN_US(us)                                            \
    for (long end_ = cpu_us() + (us); cpu_us() < end_;)        \
        for (unsigned long i_ = 0, x_ = 1; i_ < 50000; i_++) { \
            x_ = x_ * 6364136223846793005UL + 1;               \
            __asm__ volatile("" : "+r"(x_));                   \
        }
#define BURN_MS(ms) BURN_US((ms)*1000L)
