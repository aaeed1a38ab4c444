/* Loops of sleeps on the path that end while another thread works. Each may have been polling a flag, which leaves no trace. */
#pragma once

#include "query/scan/scan.h"
#include "tables/waits.h"

typedef struct PollLoop {
    uint64_t ns;
    uint64_t count;
    uint64_t path_ns;
    /* These are of its last sleep, or of the last sum of them. */
    uint64_t last_start;
    uint64_t end;
    uint64_t last_ns;
    uint64_t thread;
    bool is_open;      /* it has a piece still to come */
    uint64_t work_end; /* when another thread was last at work in it */
} PollLoop;

/* With every wake-up known, a wait on a futex that is left on the path was for a time limit, as Java's sleeps are. */
static inline bool wait_may_be_sleep(uint64_t state, bool has_wakeups)
{
    return state == WAIT_SLEEP || (has_wakeups && state == WAIT_FUTEX);
}

/* Returns a table of PollLoop, by the stack of the sleeps. It lives as long as the recording. */
GHashTable *poll_loops_of(Recording *recording);

static inline uint64_t poll_loop_round_ns(const PollLoop *loop)
{
    return MAX(loop->last_ns, loop->ns / loop->count);
}
