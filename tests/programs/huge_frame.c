/* Shallow stacks, but one frame holds a 256 KiB array and another a 256 KiB alloca: more than perf_event_open can copy.
 * Build: gcc -O2 -g -Wall -Wextra huge_frame.c -o huge_frame     Run: ./huge_frame
 * Answer: under_array_spin and under_alloca_spin each have 40-60% self time; their stacks are main > big_array_frame and main > big_alloca_frame. */
#include "case.h"

#include <alloca.h>
#include <string.h>

NOINLINE void under_array_spin(char *buf)
{
    BURN_MS(300);
    buf[0]++;
}
NOINLINE void under_alloca_spin(char *buf)
{
    BURN_MS(300);
    buf[0]++;
}

NOINLINE int big_array_frame(void)
{
    char buf[256 << 10];
    memset(buf, 0, sizeof buf);
    under_array_spin(buf);
    return buf[0];
}

NOINLINE int big_alloca_frame(size_t size)
{
    char *buf = alloca(size);
    memset(buf, 0, size);
    under_alloca_spin(buf);
    return buf[0];
}

int main(void)
{
    CHECK(big_array_frame() == 1);
    CHECK(big_alloca_frame(256 << 10) == 1);
    puts("ok");
    return 0;
}
