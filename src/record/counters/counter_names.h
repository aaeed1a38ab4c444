/* The counters that libpfm4 can name. The library is loaded at the first call, as it takes longer
 * to start than the rest of kymo does. Main thread only. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

/* Sets the members of `attributes` that say what to count. */
bool counter_names_encode(const char *name, struct perf_event_attr *attributes, GError **error);

typedef struct CounterName {
    char *name;
    const char *unit; /* the part of the machine that counts it */
    const char *doc;
} CounterName;

/* Returns an array of CounterName, whether or not the kernel can count them; or NULL. */
GArray *counter_names_all(GError **error);
