/* A wait in progress, and the sharing out of its time among the holders of its lock. */
#pragma once

#include "channel/lock_records.h"
#include "format/writer.h"
#include "tables/locks.h"

#include <sys/types.h>

/* Some of a wait, and who had the lock meanwhile. */
typedef struct Blame {
    uint32_t thread;
    uint32_t stack;
    uint64_t duration_ns;
} Blame;

typedef struct Lock {
    uint64_t address;
    uint32_t first_use; /* a stack */
    bool has_sought_symbol;
    char *symbol; /* or NULL */
    uint32_t symbol_id;
    pid_t owner;       /* known only while someone waits; or 0 */
    GPtrArray *waits;  /* of LockWait; NULL until the first */
    Blame last_holder; /* its part is given out only when another follows */
    uint64_t release_time;
    uint64_t take_time;
    uint32_t untaken_releases; /* since it last had no waiter */
} Lock;

/* One for each thread, reused for all of its waits. */
typedef struct LockWait {
    uint32_t process;
    uint32_t thread;
    pid_t tid;
    Lock *lock; /* NULL unless it is waiting */
    LockKind kind;
    uint32_t stack;
    uint64_t start;
    uint64_t blamed_until;
    uint64_t signal_ns; /* of its time, what ended with a post by no holder */
    GArray *blames;
    size_t last_blame; /* the index of the latest */

    GHashTable *siblings;     /* the process's threads, by tid */
    uint64_t thread_end_time; /* or 0 */
    Blame deadlocked_with;    /* the next in its cycle, if it is in one */
} LockWait;

void lock_free(Lock *lock);

/* A holder lets go of the lock. */
void lock_release(Lock *lock, uint32_t thread, uint32_t stack, uint64_t time);

/* A thread gets the lock, and is the only one to have it unless it is a semaphore. */
void lock_take(Lock *lock, pid_t tid, uint64_t time);

void lock_wait_start(LockWait *wait, Lock *lock, LockKind kind, uint32_t stack, uint64_t time);

/* Ends the wait, and returns its lock. Its blames then add up to its length, or there are none. */
Lock *lock_wait_stop(LockWait *wait, LockOutcome outcome, uint64_t time);
