/* For each lock, how long threads waited for it, where, and for whom; and the deadlocks. */
#pragma once

#include "analysis/call_site.h"
#include "query/query.h"

/* Locks of one name and kind count as one. */
typedef struct LockSum {
    const char *name; /* its label, its symbol, or the call site of its first use */
    const char *kind;
    uint64_t wait_ns; /* for a holder */
    uint64_t count;   /* of those waits */
    uint64_t longest_ns;
    uint64_t cond_wait_ns; /* for an event */
    const char *waiter;    /* the call site that waited longest */
    const char *holder;    /* the call site that kept others waiting longest, or "" */
} LockSum;

/* One wait of a cycle. */
typedef struct Deadlock {
    const char *waiter;
    const char *lock;
    const char *holder; /* the call site at which the lock's holder waits */
} Deadlock;

typedef struct LockSums {
    GArray *locks;     /* of LockSum */
    GArray *deadlocks; /* of Deadlock: the first 32 */
    uint64_t wait_ns;
    uint64_t cond_wait_ns;
    CallSites *sites; /* holds the text */
} LockSums;

LockSums *lock_sums_new(const Query *query);
void lock_sums_free(LockSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockSums, lock_sums_free)
