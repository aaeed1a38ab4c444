/* What the hooks tell the recorder of who wakes whom. Everything here leaves errno alone. */
#pragma once

#include "channel/wake_records.h"
#include "runtime/runtime.h"

#include <errno.h>

extern RUNTIME_HIDDEN bool wake_has_children;

/* Whether the ends of threads and processes are followed, as they are by default. */
ALWAYS_INLINE bool watches_ends(void)
{
    return runtime_wants(RECORD_WAKE_WAIT);
}

ALWAYS_INLINE bool watches_wakeups(void)
{
    return watches_ends() && runtime.settings.sees_all_wakeups;
}

/* Whether to time the calls in which a parent may be waiting for a child, such as poll. */
ALWAYS_INLINE bool watches_pauses(void)
{
    return watches_ends() && (wake_has_children || runtime.settings.sees_all_wakeups);
}

/* Call it before what may wake another thread. */
void wake_signal(uint64_t key);

/* Call them around a call that may block. The first returns the `start`. The second returns whether the call took
 * long enough to have blocked. */
uint64_t wake_pause_begin(void);
bool wake_pause_end(uint64_t start);

/* As wake_signal and then wake_pause_begin, with one reading of the clock. */
uint64_t wake_signal_and_pause(uint64_t key);

/* Says that the call which began at `start` has ended, by way of one of these objects. */
void wake_report(uint64_t start, const uint64_t *keys, size_t count);

/* The same for a child, for which the thread has polled `since` then, with rests that no hook may have seen. */
void wake_report_polled(uint64_t start, uint64_t since, uint64_t key);

/* The same for one object, or none if `key` is 0. `error` is how the call ended: 0, or an errno. */
ALWAYS_INLINE void wake_report_outcome(uint64_t start, uint64_t key, int error)
{
    bool is_timeout = error == ETIMEDOUT;
    wake_report(start, &(uint64_t){key | (is_timeout ? WAKE_IS_TIMEOUT : 0)},
                key && (!error || is_timeout));
}

/* Whether the thread has blocked in more calls than it has reported. That costs a system call. */
bool wake_has_blocked(void);

/* For a hook whose call tells nothing but that the thread was waiting. */
#define WAKE_PAUSE(call)                     \
    ({                                       \
        uint64_t since = wake_pause_begin(); \
        __auto_type outcome = call;          \
        wake_pause_end(since);               \
        outcome;                             \
    })
