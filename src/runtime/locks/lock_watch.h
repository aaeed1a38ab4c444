/* What the hooks on locks tell the recorder, and the checks that keep a free lock cheap. */
#pragma once

#include "channel/lock_records.h"
#include "runtime/wakeups/wake_watch.h"

enum { KNOWN_LOCK_BITS = 16, KNOWN_LOCK_PROBES = 4, WAITER_COUNTERS = 1024 };

/* The kernel zeroes it in the child of a fork. */
typedef struct LockWatch {
    /* Locks that share a counter only cause each other needless records. */
    uint32_t waiters[WAITER_COUNTERS];
    const volatile void *awaited[WAITER_COUNTERS]; /* the lock that last had a waiter there */
    /* The locks whose first use has been reported. None is ever pushed out. */
    const volatile void *known[(1 << KNOWN_LOCK_BITS) + KNOWN_LOCK_PROBES];
} LockWatch;

extern RUNTIME_HIDDEN LockWatch *lock_watch;

ALWAYS_INLINE bool watches_locks(void)
{
    return (runtime_wants(RECORD_LOCK_WAIT) || watches_wakeups()) && lock_watch;
}

ALWAYS_INLINE size_t lock_slot(const volatile void *lock)
{
    return (uintptr_t)lock * 0x9e3779b97f4a7c15ULL >> (64 - KNOWN_LOCK_BITS);
}

ALWAYS_INLINE bool lock_has_waiters(const volatile void *lock)
{
    return __atomic_load_n(&lock_watch->waiters[lock_slot(lock) % WAITER_COUNTERS],
                           __ATOMIC_RELAXED);
}

/* Whether lock_used has nothing to do. */
ALWAYS_INLINE bool lock_is_known(const volatile void *lock)
{
    return __atomic_load_n(&lock_watch->known[lock_slot(lock)], __ATOMIC_RELAXED) == lock;
}

/* Reports the stack of a lock's first use. */
void lock_used(const volatile void *lock);

/* After this, the next use of that address is a first use. */
void lock_forget(const volatile void *lock);

/* Sends a RECORD_LOCK_TAKEN or RECORD_LOCK_RELEASE. */
void lock_report(RecordKind record, const volatile void *lock);

/* The holder calls these, once it has the lock and before it lets go. */
ALWAYS_INLINE void lock_taken(const volatile void *lock)
{
    if (UNLIKELY(lock_has_waiters(lock)))
        lock_report(RECORD_LOCK_TAKEN, lock);
}

ALWAYS_INLINE void lock_releasing(const volatile void *lock)
{
    if (UNLIKELY(lock_has_waiters(lock)))
        lock_report(RECORD_LOCK_RELEASE, lock);
}

/* Call them around a call that may block. `owner`, if not NULL, is where the lock keeps the id of
 * its holder. `error` is how the call ended: 0, or an errno. */
void lock_wait_begin(LockKind kind, const volatile void *lock, const int *owner);
void lock_wait_end(LockKind kind, const volatile void *lock, int error);

/* Call it before a signal of a condition, a post of a semaphore, or an arrival at a barrier. */
void lock_waking(LockKind kind, const volatile void *lock);

/* Call it before a wait for a condition. If it returns true, that is a part of a BuiltLock, and the hook
 * reports nothing more. */
bool lock_waits_for_built(const void *condition);

/* Whether a timed call could do anything but fail at once. If not, it must not be tried first. */
ALWAYS_INLINE bool is_valid_deadline(clockid_t clock, const struct timespec *deadline)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) &&
           (!deadline || (uint64_t)deadline->tv_nsec < NS_PER_SECOND);
}
