/* Grows, walks and frees maps of live blocks. */
#include "util/block_map.h"

#include <glib.h>
#include <sys/mman.h>

/* A map that fits the processor's cache is kept sparse, so that its buckets seldom spill. A huge one
 * grows in small steps. */
enum { FIRST_BUCKETS = 32, MOST_SPARSE_BUCKETS = 1 << 13, LEAST_HUGE_BUCKETS = 1 << 19 };
enum { HUGE_PAGE_BYTES = 2 << 20 };

static size_t limit_for(size_t buckets)
{
    double load = buckets <= MOST_SPARSE_BUCKETS ? 3 : buckets <= LEAST_HUGE_BUCKETS ? 5 : 5.5;
    return (size_t)((double)buckets * load);
}

/* It leaves out the parts of huge pages at either end. Returns where the advice stops. */
static const uint64_t *advise(const uint64_t *from, const uint64_t *to, int advice)
{
    uintptr_t start = ((uintptr_t)from + HUGE_PAGE_BYTES - 1) & -(uintptr_t)HUGE_PAGE_BYTES;
    uintptr_t end = (uintptr_t)to & -(uintptr_t)HUGE_PAGE_BYTES;
    if (end <= start)
        return from;
    madvise((void *)start, end - start, advice);
    return (const uint64_t *)end;
}

void block_map_grow(BlockMap *map, size_t words)
{
    size_t buckets = map->bucket_count < LEAST_HUGE_BUCKETS
                         ? MAX(2 * map->bucket_count, FIRST_BUCKETS)
                         : map->bucket_count / 4 * 5;
    size_t entry_words = buckets * BLOCK_MAP_SLOTS * words;
    BlockMap grown = {g_new0(uint64_t, buckets), g_new(uint64_t, entry_words), buckets,
                      .limit = limit_for(buckets)};
    advise(grown.entries, grown.entries + entry_words, MADV_HUGEPAGE);
    /* Both maps are in the order of the hashes, so the new one takes pages as the old gives them up. */
    const uint64_t *kept = map->entries;
    size_t at = 0;
    for (const uint64_t *entry; (entry = block_map_next(map, words, &at));) {
        uint64_t *moved = block_map_put(&grown, words, entry[0]);
        for (size_t i = 1; i < words; i++)
            moved[i] = entry[i];
        kept = advise(kept, entry, MADV_DONTNEED);
    }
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
