/* Emits TICKS events through LTTng-UST, and prints the nanoseconds that each took. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_tick.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    if (count != 2 || !lttng_ust_tracepoint_enabled(peer, tick))
        return 1;
    long ticks = strtol(arguments[1], NULL, 10);
    uint64_t start = clock_now_ns();
    for (long i = 0; i < ticks; i++)
        lttng_ust_tracepoint(peer, tick, i, i & 7);
    printf("%.2f\n", (double)(clock_now_ns() - start) / (double)ticks);
    return 0;
}
