/* Two callers take turns above the same deep recursion, so that their stacks differ only far past
 * the end of a sample's copy. The argument is the length of a turn in microseconds.
 * Build: gcc -O2 -g -Wall -Wextra two_roots.c -o two_roots     Run: ./two_roots 100000
 * Answer: left_spin is under left_root or [truncated], and right_spin likewise: never crossed. */
#include "case.h"

static long turn_us;

NOINLINE void left_spin(void)
{
    BURN_US(turn_us);
}
NOINLINE void right_spin(void)
{
    BURN_US(turn_us);
}

NOINLINE int descend(int depth, void (*spin)(void))
{
    volatile char pad[256];
    pad[0] = 1;
    if (depth)
        descend(depth - 1, spin);
    else
        spin();
    return pad[0];
}

NOINLINE void left_root(void)
{
    descend(400, left_spin);
    NO_TAIL_CALL();
}
NOINLINE void right_root(void)
{
    descend(400, right_spin);
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    turn_us = atol(argv[1]);
    while (cpu_us() < 600000) {
        left_root();
        right_root();
    }
    puts("ok");
    return 0;
}
