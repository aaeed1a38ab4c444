/* Reads lists of kinds, as --events and KYMO_EVENTS give them. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct KindItem {
    const char *name; /* not terminated */
    size_t length;
    bool is_off; /* it had a minus sign */
} KindItem;

/* Takes the next item, and moves `*list` past it. Returns false at the end. */
bool kind_list_next(const char **list, KindItem *item);

/* Letter case does not matter. */
bool kind_item_is(const KindItem *item, const char *name);

/* Whether it is "zones", "marks", "counters" or "pipeline". */
bool kind_is_built_in(const char *name);

bool kind_list_selects(const char *list, const char *name);
