/* Converts the ticks of the runtime's records to the recording's clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct ClockReading {
    uint64_t ticks;
    uint64_t time;
} ClockReading;

typedef struct TickClock {
    bool counts_cycles;
    ClockReading first;
    ClockReading last;
    double ns_per_tick;
} TickClock;

/* Counts cycles only if the kernel's own clock does, as it has then checked that all processors'
 * counters agree. */
TickClock tick_clock_new(void);

/* Reads both clocks again. Conversions are best near the last reading. */
void tick_clock_update(TickClock *clock);

static inline uint64_t tick_clock_time(const TickClock *clock, uint64_t ticks)
{
    double since_ns = (double)(int64_t)(ticks - clock->last.ticks) * clock->ns_per_tick;
    return clock->last.time + (uint64_t)(int64_t)since_ns;
}

static inline uint64_t tick_clock_ticks(const TickClock *clock, uint64_t time)
{
    double since_ticks = (double)(int64_t)(time - clock->last.time) / clock->ns_per_tick;
    return clock->last.ticks + (uint64_t)(int64_t)since_ticks;
}
