/* The sampled blocks that are live, so that the free of any other costs one load. Lock-free. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SAMPLED_BUCKET_BITS = 14, SAMPLED_BUCKETS = 1 << SAMPLED_BUCKET_BITS };

/* Private: a bit for each slot of a bucket that is in use, and one for "it has overflowed". */
extern __attribute__((visibility("hidden"))) uint8_t sampled_occupancy[SAMPLED_BUCKETS];

static inline size_t sampled_bucket_of(const void *block)
{
    return (uintptr_t)block * 0x9e3779b97f4a7c15ULL >> (64 - SAMPLED_BUCKET_BITS);
}

static inline bool sampled_set_may_hold(const void *block)
{
    return __atomic_load_n(&sampled_occupancy[sampled_bucket_of(block)], __ATOMIC_RELAXED);
}

/* Call once, before the two below. Returns false if there is no memory. */
bool sampled_set_prepare(void);

void sampled_set_add(const void *block);

/* Returns true for every block that was added, and for others once the set is crowded. */
bool sampled_set_remove(const void *block);
