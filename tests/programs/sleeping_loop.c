/* A loop that wakes by the clock, works for a part of its round, and sleeps until the next.
 * Build: cc -O2 -g sleeping_loop.c     Run: sleeping_loop ROUND_US [BUSY_PERCENT]
 * Answer: part_1 to part_4 each have a quarter of the CPU time; it prints what each really used. */
#include "case.h"

static long wall_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

#define PART(name)                         \
    NOINLINE void name(long end)           \
    {                                      \
        while (wall_ns() < end)            \
            for (int i = 0; i < 1000; i++) \
                __asm__ volatile("");      \
    }
PART(part_1)
PART(part_2)
PART(part_3)
PART(part_4)

int main(int count, char **words)
{
    void (*const parts[])(long) = {part_1, part_2, part_3, part_4};
    long round_ns = strtol(words[1], NULL, 10) * 1000;
    long part_ns = round_ns * (count > 2 ? strtol(words[2], NULL, 10) : 50) / 100 / 4;
    long used_us[4] = {0};
    for (long start = wall_ns(), due = start; due < start + 2000000000L; due += round_ns) {
        struct timespec time = {due / 1000000000L, due % 1000000000L};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
        for (int i = 0; i < 4; i++) {
            long before_us = cpu_us();
            parts[i](wall_ns() + part_ns);
            used_us[i] += cpu_us() - before_us;
        }
    }
    printf("ok %ld %ld %ld %ld ms\n", used_us[0] / 1000, used_us[1] / 1000, used_us[2] / 1000,
           used_us[3] / 1000);
    return 0;
}
