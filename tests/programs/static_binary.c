/* A static executable ignores LD_PRELOAD and, as gcc links it, has .eh_frame but no .eh_frame_hdr.
 * Build: gcc -O2 -g -Wall -Wextra static_binary.c -o static_binary -static     Run: ./static_binary
 * Answer: static_spin has over 90% self time under main > static_caller; static_leak leaks one block of 100000 bytes, or the profiler says plainly that it cannot trace this heap. */
#include "case.h"

static void *volatile kept;

NOINLINE void static_spin(void)
{
    BURN_MS(400);
}
NOINLINE void static_caller(void)
{
    static_spin();
    NO_TAIL_CALL();
}
NOINLINE void static_leak(void)
{
    kept = malloc(100000);
}

int main(void)
{
    static_caller();
    static_leak();
    puts("ok");
    return 0;
}
