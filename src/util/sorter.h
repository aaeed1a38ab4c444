/* Sorts any number of items in a few megabytes, by way of a temporary file. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Sorter Sorter;

/* Items are ordered by group, then by time, and then as they were added. */
typedef struct SortedItem {
    uint64_t group;
    uint64_t time;
    uint64_t size;
    uint64_t words[]; /* `size` bytes */
} SortedItem;

Sorter *sorter_new(void);
void sorter_free(Sorter *sorter);

/* Returns room for the item's bytes, valid until the next call. */
void *sorter_add(Sorter *sorter, uint64_t group, uint64_t time, size_t size);

/* Returns the next item, valid until the next call, or NULL at the end. Add none after this. */
const SortedItem *sorter_next(Sorter *sorter);

/* Fails if the temporary file did, in which case items are missing. */
bool sorter_succeeded(const Sorter *sorter, GError **error);
