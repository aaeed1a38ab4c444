/* kymo record --counters list */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Prints the counters that can be recorded here. */
bool print_counters(GError **error);
