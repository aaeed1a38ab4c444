/* Hashing of integers for in-memory tables. Async-signal-safe. */
#pragma once

#include <stdint.h>

/* Every bit of the result depends on both words. */
static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first ^ (second * 0xd6e8feb86659fd93ULL)) * 0x9e3779b97f4a7c15ULL;
    mixed = (mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15ULL;
    return mixed ^ (mixed >> 32);
}
