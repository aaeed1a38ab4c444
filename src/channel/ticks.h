/* The clock of records: the cycle counter where the kernel trusts it, and else nanoseconds. */
#pragma once

#include "base/clock.h"

#include <stdbool.h>

typedef struct TickSource {
    bool counts_cycles;
    int64_t shift_ns; /* from the caller's time namespace to the recorder's */
} TickSource;

/* The processor may read the counter a little ahead of earlier loads. Async-signal-safe. */
static inline uint64_t ticks_unordered(const TickSource *source)
{
#if defined(__x86_64__)
    if (__builtin_expect(source->counts_cycles, 1))
        return __builtin_ia32_rdtsc();
#endif
    return clock_now_ns() + (uint64_t)source->shift_ns;
}

/* The counter is read after all earlier loads, so that an effect in one thread never has an
 * earlier time than its cause in another. */
static inline uint64_t ticks_now(const TickSource *source)
{
#if defined(__x86_64__)
    __builtin_ia32_lfence();
#endif
    return ticks_unordered(source);
}
