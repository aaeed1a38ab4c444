/* The hot function sits under 2000 recursive frames (over 128 KiB of stack), past the usual copy and depth limits.
 * Build: gcc -O2 -g -Wall -Wextra deep_recursion.c -o deep_recursion     Run: ./deep_recursion
 * Answer: bottom_spin has over 90% self time; descend (2000 frames, counted once: never over 100% total), recursion_root and main are above it, also for its one leak of 100000 bytes; at most a tenth of the stacks are cut, and each of those is marked as cut. */
#include "case.h"

static void *volatile kept;

NOINLINE void bottom_spin(void)
{
    kept = malloc(100000);
    BURN_MS(500);
}

NOINLINE int descend(int depth)
{
    volatile char pad[64];
    pad[0] = 1;
    if (depth > 1)
        descend(depth - 1);
    else
        bottom_spin();
    return pad[0];
}

NOINLINE void recursion_root(void)
{
    descend(2000);
    NO_TAIL_CALL();
}

int main(void)
{
    recursion_root();
    puts("ok");
    return 0;
}
