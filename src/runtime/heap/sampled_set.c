/* Buckets of a cache line each. A block is never added and removed at the same time. */
#include "runtime/heap/sampled_set.h"

#include "runtime/system/memory.h"

enum { SLOTS = 7, OVERFLOWED = 1 << SLOTS };

uint8_t sampled_occupancy[SAMPLED_BUCKETS];
static const void *(*buckets)[SLOTS + 1];

bool sampled_set_prepare(void)
{
    return (buckets = runtime_map(SAMPLED_BUCKETS * sizeof *buckets));
}

void sampled_set_add(const void *block)
{
    size_t bucket = sampled_bucket_of(block);
    int slot = 0;
    for (; slot < SLOTS; slot++) {
        const void *empty = NULL;
        if (__atomic_compare_exchange_n(&buckets[bucket][slot], &empty, block, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            break;
    }
    __atomic_fetch_or(&sampled_occupancy[bucket], 1 << slot, __ATOMIC_RELAXED);
}

bool sampled_set_remove(const void *block)
{
    size_t bucket = sampled_bucket_of(block);
    for (int slot = 0; slot < SLOTS; slot++) {
        if (__atomic_load_n(&buckets[bucket][slot], __ATOMIC_RELAXED) != block)
            continue;
        __atomic_fetch_and(&sampled_occupancy[bucket], ~(1 << slot), __ATOMIC_RELAXED);
        __atomic_store_n(&buckets[bucket][slot], NULL, __ATOMIC_RELEASE);
        return true;
    }
    return __atomic_load_n(&sampled_occupancy[bucket], __ATOMIC_RELAXED) & OVERFLOWED;
}
