/* Binary search in arrays of structs that begin with a sorted 64-bit key. Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Returns how many of the items have a key of at most `key`. */
static inline size_t count_at_most(const void *items, size_t count, size_t item_size, uint64_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        uint64_t found;
        memcpy(&found, (const char *)items + middle * item_size, sizeof found);
        if (found <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static inline int compare_u64(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

/* The qsort order that count_at_most expects. */
static inline int compare_leading_key(const void *left, const void *right)
{
    return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}
