/* Tells one loop from another by its object. But a poll that times out has none, and Python makes a new semaphore for
 * each wait, so those go by their depth on the stack. */
#include "record/wakeups/timeouts.h"

#include "channel/wake_records.h"

#include <stddef.h>

static TimeoutLoop loop_of(uint64_t key, uint64_t depth)
{
    WakeObject object = wake_object(key) > OBJECT_PIPE ? OBJECT_PIPE : wake_object(key);
    return object == OBJECT_PIPE || object == OBJECT_SEMAPHORE
               ? (TimeoutLoop){wake_key(object, 0), depth}
               : (TimeoutLoop){key};
}

static TimeoutLoop *find(Timeouts *timeouts, TimeoutLoop wanted)
{
    for (TimeoutLoop *loop = timeouts->loops; loop < timeouts->loops + TIMEOUT_LOOPS; loop++)
        if (loop->key == wanted.key && loop->depth == wanted.depth)
            return loop;
    return NULL;
}

void timeouts_add(Timeouts *timeouts, uint64_t key, uint64_t depth, uint64_t length_ns)
{
    TimeoutLoop *loop = find(timeouts, loop_of(key, depth));
    if (!loop) {
        loop = timeouts->loops;
        for (size_t i = 1; i < TIMEOUT_LOOPS; i++)
            loop = timeouts->loops[i].ns < loop->ns ? &timeouts->loops[i] : loop;
        *loop = loop_of(key, depth);
    }
    loop->ns += length_ns;
}

uint64_t timeouts_take_ns(Timeouts *timeouts, uint64_t key, uint64_t depth)
{
    TimeoutLoop *loop = find(timeouts, loop_of(key, depth));
    if (!loop)
        return 0;
    uint64_t taken_ns = loop->ns;
    loop->ns = 0;
    return taken_ns;
}
