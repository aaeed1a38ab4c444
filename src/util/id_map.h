/* A hash map from a pair of integers to an id, for interning frames, stacks and tree nodes.
 * It is looked up for every frame of every sample, where GHashTable would need a heap key. */
#pragma once

#include "base/hash.h"

#include <stddef.h>

typedef struct IdMapEntry {
    uint64_t wide;
    uint32_t narrow;
    uint32_t id;
} IdMapEntry;

/* Zeroed memory is an empty map. */
typedef struct IdMap {
    IdMapEntry *entries;
    size_t capacity;
    size_t count;
} IdMap;

void id_map_grow(IdMap *map);
void id_map_clear(IdMap *map);

/* Returns where the key's id is kept, valid until the next call. If the id is 0 the key is new,
 * and the caller must store another id there. */
static inline uint32_t *id_map_slot(IdMap *map, uint64_t wide, uint32_t narrow)
{
    if (map->count >= map->capacity / 4 * 3)
        id_map_grow(map);
    for (size_t at = hash_pair(wide, narrow);; at++) {
        IdMapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->id) {
            *entry = (IdMapEntry){wide, narrow, 0};
            map->count++;
            return &entry->id;
        }
        if (entry->wide == wide && entry->narrow == narrow)
            return &entry->id;
    }
}

/* Returns 0 if the key has no id. */
static inline uint32_t id_map_find(const IdMap *map, uint64_t wide, uint32_t narrow)
{
    for (size_t at = hash_pair(wide, narrow); map->capacity; at++) {
        const IdMapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->id || (entry->wide == wide && entry->narrow == narrow))
            return entry->id;
    }
    return 0;
}
