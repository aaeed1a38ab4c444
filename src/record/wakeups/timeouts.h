/* How long one thread has waited in vain in each of a few loops, since it was last woken there. */
#pragma once

#include <stdint.h>

enum { TIMEOUT_LOOPS = 4 };

typedef struct TimeoutLoop {
    uint64_t key;
    uint64_t depth;
    uint64_t ns;
} TimeoutLoop;

/* Zeroed memory has none. */
typedef struct Timeouts {
    TimeoutLoop loops[TIMEOUT_LOOPS];
} Timeouts;

/* `key` and `depth` are as in a WaitRecord. A new loop takes the place of the briefest. */
void timeouts_add(Timeouts *timeouts, uint64_t key, uint64_t depth, uint64_t length_ns);
uint64_t timeouts_take_ns(Timeouts *timeouts, uint64_t key, uint64_t depth);
