/* Sleeps that are briefer than the time between two looks, and one that is not.
 * Build: gcc -O2 -g brief_waits.c     Run: ./brief_waits ROUNDS
 * Answer: it prints the nanoseconds that it spent in short_nap, long_nap and last_nap. */
#include "case.h"

#include <unistd.h>

static long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

#define NAP(name, us)               \
    NOINLINE static long name(void) \
    {                               \
        long start = now_ns();      \
        CHECK(usleep(us) == 0);     \
        return now_ns() - start;    \
    }

NAP(short_nap, 200)
NAP(long_nap, 700)
NAP(last_nap, 100000)

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    long short_ns = 0, long_ns = 0;
    for (int i = atoi(argv[1]); i > 0; i--) {
        short_ns += short_nap();
        long_ns += long_nap();
    }
    printf("%ld %ld %ld\n", short_ns, long_ns, last_nap());
}
