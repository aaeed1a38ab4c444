/* A loop that follows the clock, like a game or audio loop, is sampled at the same point of every round.
 * Build: gcc -O2 -g -Wall -Wextra lockstep.c -o lockstep     Run: ./lockstep [ROUND_US, default 4000]
 * Answer: quarter_1 to quarter_4 each have 25% (20-30%) of total time; the program prints what each really used. */
#include "case.h"

static inline long wall_ns(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}

#define QUARTER(name)                      \
    NOINLINE void name(long end)           \
    {                                      \
        while (wall_ns() < end)            \
            for (int i = 0; i < 1000; i++) \
                __asm__ volatile("");      \
    }
QUARTER(quarter_1)
QUARTER(quarter_2)
QUARTER(quarter_3)
QUARTER(quarter_4)

int main(int argc, char **argv)
{
    long round = (argc > 1 ? strtol(argv[1], NULL, 10) : 4000) * 1000, used[4] = {0};
    void (*quarters[])(long) = {quarter_1, quarter_2, quarter_3, quarter_4};
    long start = wall_ns(), before = cpu_us();
    for (long step = 0; step * round / 4 < 1500000000; step++) {
        quarters[step % 4](start + (step + 1) * round / 4);
        long now = cpu_us();
        used[step % 4] += now - before;
        before = now;
    }
    printf("ok %ld %ld %ld %ld ms\n", used[0] / 1000, used[1] / 1000, used[2] / 1000,
           used[3] / 1000);
    return 0;
}
