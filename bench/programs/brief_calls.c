/* Calls a function that does next to nothing, and prints the nanoseconds that a call takes. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

long step(long value);

__attribute__((noinline)) long step(long value)
{
    __asm__ volatile("" : "+r"(value));
    return value * 6364136223846793005L % 1000003 + 1;
}

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    long value = 0;
    double start = now_ns();
    for (long i = 0; i < count; i++)
        value = step(value & 1);
    printf("%f\n", (now_ns() - start) / (double)count);
}
