/* The clock of records: the cycle counter where the kernel trusts it, and else nanoseconds. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

/* The counter is read after all earlier loads, so that an effect in one thread never has an
 * earlier time than its cause in another. Async-signal-safe. */
static inline uint64_t ticks_now(bool counts_cycles)
{
#if defined(__x86_64__)
    if (__builtin_expect(counts_cycles, 1)) {
        __builtin_ia32_lfence();
        return __builtin_ia32_rdtsc();
    }
#endif
    return clock_now_ns();
}
