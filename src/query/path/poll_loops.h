/* Loops of sleeps on the path that end while another thread works. Each may have been polling a flag, which leaves no trace. */
#pragma once

#include "query/scan/scan.h"

typedef struct PollLoop {
    uint64_t ns;
    uint64_t count;
    uint64_t path_ns;
    /* These are of its last sleep, which may be in pieces, or of the last sum of them. */
    uint64_t last_start;
    uint64_t end;
    uint64_t last_ns;
    uint64_t thread;
    bool ends_beside_work;
} PollLoop;

/* Returns a table of PollLoop, by the stack of the sleeps. It lives as long as the recording. */
GHashTable *poll_loops_of(Recording *recording);

static inline uint64_t poll_loop_round_ns(const PollLoop *loop)
{
    return MAX(loop->last_ns, loop->ns / loop->count);
}
