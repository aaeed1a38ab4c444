/* Sizing of the id map. */
#include "util/id_map.h"

#include <glib.h>

void id_map_grow(IdMap *map)
{
    IdMap old = *map;
    *map = (IdMap){.capacity = old.capacity ? 2 * old.capacity : 256};
    map->entries = g_new0(IdMapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].id)
            *id_map_slot(map, old.entries[i].wide, old.entries[i].narrow) = old.entries[i].id;
    g_free(old.entries);
}

void id_map_clear(IdMap *map)
{
    g_free(map->entries);
    *map = (IdMap){0};
}
