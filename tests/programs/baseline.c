/* Nothing is hard: the control that shows a profiler works on this machine at all.
 * Build: gcc -O2 -g -Wall -Wextra baseline.c -o baseline     Run: ./baseline
 * Answer: spin_a and spin_b each have 40-60% self time; main is above both; total CPU is about 600 ms; leak_here leaks 100 blocks, 100000 bytes. */
#include "case.h"

static void *volatile kept;

NOINLINE void spin_a(void)
{
    BURN_MS(300);
}
NOINLINE void spin_b(void)
{
    BURN_MS(300);
}
NOINLINE void leak_here(void)
{
    for (int i = 0; i < 100; i++)
        kept = malloc(1000);
}

int main(void)
{
    spin_a();
    spin_b();
    leak_here();
    puts("ok");
    return 0;
}
