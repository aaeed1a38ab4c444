/* Sets of bits that threads and processes share without a lock. Async-signal-safe. */
#pragma once

#include <stdint.h>

// NOLINTBEGIN(readability-non-const-parameter)

/* Sets the lowest clear bit between two multiples of 64. Returns its index, or -1. */
static inline int bits_take_lowest(uint64_t *bits, int first, int end)
{
    for (int word = first / 64; word < end / 64; word++) {
        uint64_t used = __atomic_load_n(&bits[word], __ATOMIC_RELAXED);
        while (~used)
            if (__atomic_compare_exchange_n(&bits[word], &used, used | (used + 1), false,
                                            __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
                return 64 * word + __builtin_ctzll(~used);
    }
    return -1;
}

static inline void bits_clear(uint64_t *bits, int index)
{
    __atomic_fetch_and(&bits[index / 64], ~(1ULL << index % 64), __ATOMIC_RELEASE);
}

// NOLINTEND(readability-non-const-parameter)
