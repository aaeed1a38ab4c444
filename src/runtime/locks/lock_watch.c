/* Keeps track of first uses and of waiters, and writes the records about locks. */
#include "runtime/locks/lock_watch.h"

LockWatch *lock_watch;

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    if (is_fork || !runtime_wants(RECORD_LOCK_WAIT))
        return;
    lock_watch = runtime_map_per_process(sizeof *lock_watch);
    if (!lock_watch)
        __atomic_fetch_add(&runtime.channel->unseen_threads, 1, __ATOMIC_RELAXED);
}

RUNTIME_SOURCE(.process_began = begin_process);

static void send(RecordKind record, const volatile void *lock, LockKind kind, int detail)
{
    RuntimeThread *thread = runtime_enter();
    if (!thread)
        return;
    bool needs_stack = record != RECORD_LOCK_TAKEN && record != RECORD_LOCK_WAIT_END;
    LockRecord body = {(uintptr_t)lock, kind, detail};
    runtime_send(thread, record, needs_stack ? runtime_stack(thread) : 0, &body, sizeof body);
    runtime_leave();
}

/* Returns the slot among the lock's own that holds `value`, or NULL. */
static const volatile void **find_slot(const volatile void *lock, const volatile void *value)
{
    const volatile void **slots = &lock_watch->known[lock_slot(lock)];
    for (size_t i = 0; i < KNOWN_LOCK_PROBES; i++)
        if (__atomic_load_n(&slots[i], __ATOMIC_RELAXED) == value)
            return &slots[i];
    return NULL;
}

void lock_used(const volatile void *lock)
{
    if (find_slot(lock, lock) || runtime_local.is_inside)
        return;
    const volatile void **slot = find_slot(lock, NULL);
    const volatile void *empty = NULL;
    if (slot &&
        __atomic_compare_exchange_n(slot, &empty, lock, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        send(RECORD_LOCK_FIRST_USE, lock, KIND_MUTEX, 0);
}

void lock_forget(const volatile void *lock)
{
    const volatile void **slot = find_slot(lock, lock);
    if (slot)
        __atomic_store_n(slot, NULL, __ATOMIC_RELAXED);
}

void lock_report(RecordKind record, const volatile void *lock)
{
    send(record, lock, KIND_MUTEX, 0);
}

static void count_waiter(LockKind kind, const volatile void *lock, int change)
{
    if (kind <= KIND_SEMAPHORE)
        __atomic_fetch_add(&lock_watch->waiters[lock_slot(lock) % WAITER_COUNTERS], change,
                           __ATOMIC_SEQ_CST);
}

void lock_wait_begin(LockKind kind, const volatile void *lock, const int *owner)
{
    if (lock)
        lock_used(lock);
    /* Counted first: whoever takes the lock after the owner is read then reports that itself. */
    count_waiter(kind, lock, 1);
    send(RECORD_LOCK_WAIT, lock, kind, owner ? __atomic_load_n(owner, __ATOMIC_RELAXED) : 0);
}

void lock_wait_end(LockKind kind, const volatile void *lock, int error)
{
    count_waiter(kind, lock, -1);
    send(RECORD_LOCK_WAIT_END, lock, kind, error);
}
