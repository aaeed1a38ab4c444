/* Strings with consecutive ids from 1, each held once. A set is counted by reference. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct StringSet {
    GStringChunk *text;
    GPtrArray *by_id; /* entry 0 is "" */
    GHashTable *ids;  /* NULL once sealed */
    size_t bytes;     /* about how much memory it takes */
} StringSet;

StringSet *string_set_new(void);
StringSet *string_set_ref(StringSet *set);
void string_set_unref(StringSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StringSet, string_set_unref)

/* NULL and "" are 0. Text past MAX_STRING_BYTES is cut and marked. */
uint32_t string_set_add(StringSet *set, const char *text);

/* Frees what only adding needs. */
void string_set_seal(StringSet *set);

static inline uint32_t string_set_last_id(const StringSet *set)
{
    return set->by_id->len - 1;
}

/* Returns "" for an id that it lacks. */
static inline const char *string_set_text(const StringSet *set, uint64_t id)
{
    return set->by_id->pdata[id < set->by_id->len ? id : 0];
}
