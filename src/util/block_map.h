/* A hash map of live blocks, used for every allocation and every free. An entry is a few words in
 * place, of which the first is its key. Give `words` as a constant, the same each time.
 *
 * Each bucket has a word of one-byte tags, which are compared all at once, so a search has no
 * branch that depends on luck. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { BLOCK_MAP_SLOTS = 7, BLOCK_MAP_MOST_SPILLS = 255 };

/* Zeroed memory is an empty map. */
typedef struct BlockMap {
    /* For each bucket: a byte for each slot, 0 if it is empty; and in the top byte, how many
     * entries have spilled past it to a later bucket. */
    uint64_t *tags;
    uint64_t *entries;
    size_t bucket_count;
    size_t count;
    size_t limit; /* on `count`, before it grows */
} BlockMap;

void block_map_grow(BlockMap *map, size_t words);
void block_map_clear(BlockMap *map);

#define BLOCK_MAP_INLINE static inline __attribute__((always_inline))
#define BLOCK_MAP_LOW_BITS 0x0001010101010101ULL
#define BLOCK_MAP_HIGH_BITS 0x0080808080808080ULL
#define BLOCK_MAP_SPILL (1ULL << 56)

/* Private: where a key belongs, and once it is found, where it is. */
typedef struct BlockPlace {
    size_t home;
    uint64_t tag;
    size_t bucket;
    unsigned slot;
} BlockPlace;

BLOCK_MAP_INLINE BlockPlace block_map_place(const BlockMap *map, uint64_t key)
{
    uint64_t hash = key * 0x9e3779b97f4a7c15ULL;
    size_t home = (size_t)((unsigned __int128)hash * map->bucket_count >> 64);
    return (BlockPlace){home, (hash >> 24 & 0x7f) | 0x80, home};
}

/* Private. */
BLOCK_MAP_INLINE size_t block_map_after(const BlockMap *map, size_t bucket)
{
    return bucket + 1 == map->bucket_count ? 0 : bucket + 1;
}

/* Private. */
BLOCK_MAP_INLINE uint64_t *block_map_find(const BlockMap *map, size_t words, uint64_t key,
                                          BlockPlace *place)
{
    do {
        uint64_t tags = map->tags[place->bucket];
        uint64_t differences = tags ^ place->tag * BLOCK_MAP_LOW_BITS;
        uint64_t matches =
            (differences - BLOCK_MAP_LOW_BITS) & ~differences & tags & BLOCK_MAP_HIGH_BITS;
        for (; matches; matches &= matches - 1) {
            place->slot = (unsigned)__builtin_ctzll(matches) / 8;
            uint64_t *entry =
                &map->entries[(place->bucket * BLOCK_MAP_SLOTS + place->slot) * words];
            if (__builtin_expect(*entry == key, 1))
                return entry;
        }
        if (__builtin_expect(tags < BLOCK_MAP_SPILL, 1))
            break;
        place->bucket = block_map_after(map, place->bucket);
    } while (place->bucket != place->home);
    return NULL;
}

/* Starts to load what a put or take of this key will most likely need. */
BLOCK_MAP_INLINE void block_map_prefetch(const BlockMap *map, size_t words, uint64_t key)
{
    if (!map->count)
        return;
    size_t home = block_map_place(map, key).home;
    __builtin_prefetch(&map->tags[home]);
    __builtin_prefetch(&map->entries[home * BLOCK_MAP_SLOTS * words]);
    __builtin_prefetch(&map->entries[home * BLOCK_MAP_SLOTS * words + 8]);
}

/* Returns the key's entry, valid until the next call. In a new one, the other words are 0. */
BLOCK_MAP_INLINE void *block_map_put(BlockMap *map, size_t words, uint64_t key)
{
    if (__builtin_expect(map->count == map->limit, 0))
        block_map_grow(map, words);
    BlockPlace place = block_map_place(map, key);
    uint64_t *entry = block_map_find(map, words, key, &place);
    if (__builtin_expect(entry != NULL, 0))
        return entry;
    size_t bucket = place.home;
    for (; __builtin_expect(!(~map->tags[bucket] & BLOCK_MAP_HIGH_BITS), 0);
         bucket = block_map_after(map, bucket))
        if (map->tags[bucket] / BLOCK_MAP_SPILL < BLOCK_MAP_MOST_SPILLS)
            map->tags[bucket] += BLOCK_MAP_SPILL;
    unsigned slot = (unsigned)__builtin_ctzll(~map->tags[bucket] & BLOCK_MAP_HIGH_BITS) / 8;
    map->tags[bucket] |= place.tag << 8 * slot;
    map->count++;
    entry = &map->entries[(bucket * BLOCK_MAP_SLOTS + slot) * words];
    memset(entry, 0, words * sizeof *entry);
    *entry = key;
    return entry;
}

/* Moves the key's entry to `out`. Returns false if there is none. */
BLOCK_MAP_INLINE bool block_map_take(BlockMap *map, size_t words, uint64_t key, void *out)
{
    if (!map->count)
        return false;
    BlockPlace place = block_map_place(map, key);
    const uint64_t *entry = block_map_find(map, words, key, &place);
    if (!entry)
        return false;
    memcpy(out, entry, words * sizeof *entry);
    map->tags[place.bucket] &= ~(0xffULL << 8 * place.slot);
    map->count--;
    for (size_t at = place.home; at != place.bucket; at = block_map_after(map, at))
        if (map->tags[at] / BLOCK_MAP_SPILL < BLOCK_MAP_MOST_SPILLS)
            map->tags[at] -= BLOCK_MAP_SPILL;
    return true;
}

/* Returns the first entry from `*at` on, and moves `*at` past it; or NULL at the end. */
const void *block_map_next(const BlockMap *map, size_t words, size_t *at);
