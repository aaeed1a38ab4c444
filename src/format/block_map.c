/* Grows and frees maps of live blocks. */
#include "format/block_map.h"

#include <glib.h>

enum { FIRST_CAPACITY = 256 };

void block_map_grow(BlockMap *map, size_t words)
{
    size_t capacity = MAX(2 * map->capacity, FIRST_CAPACITY);
    BlockMap grown = {g_new0(uint64_t, capacity * words), capacity, map->count};
    size_t at = 0;
    for (const uint64_t *entry; (entry = block_map_next(map, words, &at));)
        memcpy(&grown.entries[block_map_search(&grown, words, entry[0]) * words], entry,
               words * sizeof *entry);
    g_free(map->entries);
    *map = grown;
}

void block_map_clear(BlockMap *map)
{
    g_free(map->entries);
    *map = (BlockMap){0};
}
