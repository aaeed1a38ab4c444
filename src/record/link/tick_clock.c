/* Measures the cycle counter against CLOCK_MONOTONIC. */
#include "record/link/tick_clock.h"

#include "channel/ticks.h"

#include <glib.h>

#define CLOCK_SOURCE_PATH "/sys/devices/system/clocksource/clocksource0/current_clocksource"

enum { READING_ATTEMPTS = 3 };

/* Takes the tightest of a few pairs, since any one may be interrupted. */
static ClockReading read_both(void)
{
    static const TickSource cycles = {.counts_cycles = true};
    ClockReading best = {0};
    uint64_t least_spread = UINT64_MAX;
    for (int i = 0; i < READING_ATTEMPTS; i++) {
        uint64_t before = ticks_now(&cycles);
        uint64_t time = clock_now_ns();
        uint64_t spread = ticks_now(&cycles) - before;
        if (spread < least_spread)
            best = (ClockReading){before + spread / 2, time};
        least_spread = MIN(least_spread, spread);
    }
    return best;
}

TickClock tick_clock_new(void)
{
    g_autofree char *source = NULL;
    g_file_get_contents(CLOCK_SOURCE_PATH, &source, NULL, NULL);
    TickClock clock = {g_strcmp0(source, "tsc\n") == 0, .ns_per_tick = 1};
    if (clock.counts_cycles)
        clock.first = read_both();
    return clock;
}

void tick_clock_update(TickClock *clock)
{
    if (!clock->counts_cycles) {
        clock->last.ticks = clock->last.time = clock_now_ns();
        return;
    }
    clock->last = read_both();
    clock->ns_per_tick = (double)(clock->last.time - clock->first.time) /
                         (double)(clock->last.ticks - clock->first.ticks);
}
