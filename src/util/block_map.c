/* Grows, walks and frees maps of live blocks. */
#include "util/block_map.h"

#include <glib.h>

/* A map that fits the processor's cache is kept sparse, so that its buckets seldom spill. */
enum { FIRST_BUCKETS = 32, MOST_SPARSE_BUCKETS = 1 << 13, SPARSE_LOAD = 3, DENSE_LOAD = 5 };

void block_map_grow(BlockMap *map, size_t words)
{
    size_t buckets = MAX(2 * map->bucket_count, FIRST_BUCKETS);
    BlockMap grown = {
        g_new0(uint64_t, buckets), g_new(uint64_t, buckets * BLOCK_MAP_SLOTS * words), buckets,
        .limit = buckets * (buckets <= MOST_SPARSE_BUCKETS ? SPARSE_LOAD : DENSE_LOAD)};
    size_t at = 0;
    for (const uint64_t *entry; (entry = block_map_next(map, words, &at));)
        memcpy(block_map_put(&grown, words, entry[0]), entry, words * sizeof *entry);
    block_map_clear(map);
    *map = grown;
}

const void *block_map_next(const BlockMap *map, size_t words, size_t *at)
{
    while (*at < map->bucket_count * BLOCK_MAP_SLOTS) {
        size_t bucket = *at / BLOCK_MAP_SLOTS;
        size_t slot = (*at)++ % BLOCK_MAP_SLOTS;
        if (map->tags[bucket] >> 8 * slot & 0xff)
            return &map->entries[(bucket * BLOCK_MAP_SLOTS + slot) * words];
    }
    return NULL;
}

void block_map_clear(BlockMap *map)
{
    g_free(map->tags);
    g_free(map->entries);
    *map = (BlockMap){0};
}
