/* How a set of durations is distributed. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Each is the least of the durations that this share of them does not exceed. */
typedef struct Percentiles {
    uint64_t min_ns;
    uint64_t p50_ns;
    uint64_t p90_ns;
    uint64_t p99_ns;
    uint64_t max_ns;
} Percentiles;

/* Takes an array of at least one uint64_t, and sorts it in place. */
Percentiles percentiles_of(GArray *durations);
