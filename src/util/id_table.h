/* A GHashTable that owns a struct for each id. */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline GHashTable *id_table_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

/* A new one is zeroed. */
static inline void *id_table_get(GHashTable *table, uint64_t id, size_t size)
{
    void *value = g_hash_table_lookup(table, GSIZE_TO_POINTER(id));
    if (!value)
        g_hash_table_insert(table, GSIZE_TO_POINTER(id), value = g_malloc0(size));
    return value;
}
