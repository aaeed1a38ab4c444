/* The executable is stripped; its names and its only CFI (.debug_frame) are in a compressed side file named by .gnu_debuglink.
 * Build: gcc -O2 -g -Wall -Wextra debuglink.c -o debuglink -fno-asynchronous-unwind-tables && objcopy --only-keep-debug --compress-debug-sections=zlib debuglink debuglink.debug && objcopy --strip-all --add-gnu-debuglink=debuglink.debug debuglink     Run: ./debuglink
 * Answer: hidden_spin has over 90% self time, with a line in debuglink.c, under main > hidden_caller; it leaks one block of 100000 bytes. */
#include "case.h"

static void *volatile kept;

static NOINLINE void hidden_spin(void)
{
    kept = malloc(100000);
    BURN_MS(400);
}
static NOINLINE void hidden_caller(void)
{
    hidden_spin();
    NO_TAIL_CALL();
}

int main(void)
{
    hidden_caller();
    puts("ok");
    return 0;
}
