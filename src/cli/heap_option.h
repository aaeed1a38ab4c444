/* The value of --heap. */
#pragma once

#include "cli/options.h"

enum { MAX_HEAP_INTERVAL_BYTES = 1 << 30 };

/* As parse_integer; with no value, it gives the least, which means every byte. */
static inline bool parse_heap_interval(const Option *option, const char *text, GError **error)
{
    return parse_integer(option, text ? text : "1", error);
}
