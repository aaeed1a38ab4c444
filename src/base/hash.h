/* Hashing of integers for in-memory tables. Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Every bit of the result depends on both words. */
static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first ^ (second * 0xd6e8feb86659fd93ULL)) * 0x9e3779b97f4a7c15ULL;
    mixed = (mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15ULL;
    return mixed ^ (mixed >> 32);
}

/* Folds the 128-bit product of two words. gcc would pass a whole product through the stack. */
static inline uint64_t hash_fold(uint64_t first, uint64_t second)
{
    return first * second ^ (uint64_t)((unsigned __int128)first * second >> 64);
}

static inline uint64_t hash_product(uint64_t first, uint64_t second)
{
    return hash_fold(first ^ 0x9e3779b97f4a7c15ULL, second ^ 0xd6e8feb86659fd93ULL);
}

/* One term of a hash of many words, which is the sum of its terms. The key moves on each time, so
 * order counts, and yet no multiplication waits for another. */
static inline uint64_t hash_keyed_pair(uint64_t first, uint64_t second, uint64_t *key)
{
    uint64_t first_key = *key + 0xa0761d6478bd642fULL;
    *key = first_key + 0xa0761d6478bd642fULL;
    return hash_fold(first ^ first_key, second ^ *key);
}

/* Good enough to stand for the words themselves. */
static inline uint64_t hash_words(const uint64_t *words, size_t count, uint64_t seed)
{
    uint64_t hash = hash_product(seed, count % 2 ? words[count - 1] : 0);
    uint64_t key = 0;
    for (size_t i = 0; i + 1 < count; i += 2)
        hash += hash_keyed_pair(words[i], words[i + 1], &key);
    return hash + count;
}
