/* Reads the channel's rings in order of time, and gives each record to its handler. */
#pragma once

#include "record/link/runtime_peers.h"
#include "record/link/tick_clock.h"

typedef struct RingMerger {
    Session *session;
    TickClock clock;
    StackWriter *stacks;
    Peers peers;
    uint8_t handler_of[RECORD_KIND_COUNT]; /* 1 + an index into the peers' handlers, or 0 */
    bool is_dropped_in_pause[RECORD_KIND_COUNT];
    bool tells_of_skips;
    char *subjects;             /* what the handlers are about, for warnings */
    uint64_t last_time;         /* no later event is older */
    uint64_t gather_time;       /* all that was committed before it is in the queue */
    uint64_t most_unread_bytes; /* of any ring, since it was last set to 0 */
    size_t queued_count;
    Feed *queue[CHANNEL_RINGS];
} RingMerger;

/* A record of `time` or earlier may still be on its way, but none that another one depends on:
 * a cause is committed before the time of its effect is read. Returns whether there were any. */
bool ring_merger_read_until(RingMerger *merger, uint64_t time);
