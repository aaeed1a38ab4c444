/* Turns the code and the frames that the runtime reports into the recording's stacks. */
#pragma once

#include "record/link/runtime_peers.h"

/* Takes a RECORD_CODE. */
void runtime_stacks_map(Session *session, Peer *peer, Cursor body, uint64_t time);

/* Takes a RECORD_FRAMES. */
/* With `is_optional`, a stack that is not whole stands for none. */
void runtime_stacks_define(Session *session, Feed *feed, Cursor body, uint64_t time,
                           bool is_optional);

void runtime_stacks_renew(const Feed *feed, StackWriter *stacks);

/* Returns the id of the stack that a token stands for, or 0. */
static inline uint32_t runtime_stacks_get(const Feed *feed, uint32_t token)
{
    return feed->stacks && token <= STACK_TOKENS ? feed->stacks[token] : 0;
}

static inline StackOrigin runtime_stacks_origin(const Feed *feed, uint64_t time)
{
    return (StackOrigin){feed->peer->space, feed->interned, feed->thread, time, WALK_IN_THREAD};
}
