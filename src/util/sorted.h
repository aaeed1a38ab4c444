/* Binary search for a place in an array, which GLib has only for an exact match. */
#pragma once

#include <glib.h>

/* Returns how many elements of a sorted array do not come after `key`. */
static inline guint count_sorted_up_to(const GArray *sorted, const void *key, GCompareFunc compare)
{
    size_t size = g_array_get_element_size((GArray *)sorted);
    guint low = 0;
    for (guint high = sorted->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (compare(sorted->data + middle * size, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
