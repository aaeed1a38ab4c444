/* The clock of records: the cycle counter where the kernel trusts it, and else nanoseconds. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

/* The processor may read the counter a little ahead of earlier loads. Async-signal-safe. */
static inline uint64_t ticks_unordered(bool counts_cycles)
{
#if defined(__x86_64__)
    if (__builtin_expect(counts_cycles, 1))
        return __builtin_ia32_rdtsc();
#else
    (void)counts_cycles;
#endif
    return clock_now_ns();
}

/* The counter is read after all earlier loads, so that an effect in one thread never has an
 * earlier time than its cause in another. */
static inline uint64_t ticks_now(bool counts_cycles)
{
#if defined(__x86_64__)
    __builtin_ia32_lfence();
#endif
    return ticks_unordered(counts_cycles);
}
