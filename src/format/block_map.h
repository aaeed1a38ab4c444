/* A hash map of live blocks, used for every allocation and every free. An entry is a few words in
 * place, of which the first is its key, never 0. Give `words` as a constant, the same each time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Zeroed memory is an empty map. */
typedef struct BlockMap {
    uint64_t *entries;
    size_t capacity;
    size_t count;
} BlockMap;

void block_map_grow(BlockMap *map, size_t words);
void block_map_clear(BlockMap *map);

/* Private. Returns the slot at which the search for a key starts. */
static inline size_t block_map_home(const BlockMap *map, uint64_t key)
{
    return key * 0x9e3779b97f4a7c15ULL >> (__builtin_clzll(map->capacity) + 1);
}

/* Private. Returns the key's slot, or the empty one where it would go. */
static inline size_t block_map_search(const BlockMap *map, size_t words, uint64_t key)
{
    size_t at = block_map_home(map, key);
    while (map->entries[at * words] && map->entries[at * words] != key)
        at = (at + 1) & (map->capacity - 1);
    return at;
}

/* Returns the key's entry, valid until the next call. In a new one, the other words are 0. */
static inline void *block_map_put(BlockMap *map, size_t words, uint64_t key)
{
    /* A map that fits the processor's cache is kept sparse, since most searches then end at once. */
    enum { SMALL_CAPACITY = 1 << 15 };
    if (map->count >= map->capacity / 8 * (map->capacity < SMALL_CAPACITY ? 1 : 5))
        block_map_grow(map, words);
    uint64_t *entry = &map->entries[block_map_search(map, words, key) * words];
    map->count += !entry[0];
    entry[0] = key;
    return entry;
}

/* Moves the key's entry to `out`. Returns false if there is none. */
static inline bool block_map_take(BlockMap *map, size_t words, uint64_t key, void *out)
{
    if (!map->count)
        return false;
    uint64_t *entries = map->entries;
    size_t mask = map->capacity - 1;
    size_t hole = block_map_search(map, words, key);
    if (!entries[hole * words])
        return false;
    memcpy(out, &entries[hole * words], words * sizeof *entries);
    for (size_t at = (hole + 1) & mask; entries[at * words]; at = (at + 1) & mask) {
        if (((at - block_map_home(map, entries[at * words])) & mask) < ((at - hole) & mask))
            continue;
        memcpy(&entries[hole * words], &entries[at * words], words * sizeof *entries);
        hole = at;
    }
    memset(&entries[hole * words], 0, words * sizeof *entries);
    map->count--;
    return true;
}

/* Returns the first entry from slot `*at` on, and moves `*at` past it; or NULL at the end. */
static inline const void *block_map_next(const BlockMap *map, size_t words, size_t *at)
{
    while (*at < map->capacity)
        if (map->entries[(*at)++ * words])
            return &map->entries[(*at - 1) * words];
    return NULL;
}
