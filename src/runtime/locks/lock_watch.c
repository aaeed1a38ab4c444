/* Keeps track of first uses and of waiters, and writes the records about locks. */
#include "runtime/locks/lock_watch.h"

#include "runtime/locks/built_locks.h"

enum { OVERTAKING_REST_TICKS = 100000 };

LockWatch *lock_watch;

static __thread const BuiltLock *awaited_built_lock;
static __thread uint64_t wait_start;
static __thread uint64_t overtaking_time;
static __thread uint64_t awaited_key; /* the object may be gone when the wait is over */

static void begin_process(RuntimeThread *thread, bool is_fork)
{
    (void)thread;
    awaited_built_lock = NULL;
    if (is_fork || (!runtime_wants(RECORD_LOCK_WAIT) && !watches_wakeups()))
        return;
    lock_watch = runtime_map_per_process(sizeof *lock_watch);
    if (!lock_watch)
        __atomic_fetch_add(&runtime.channel->unseen_threads, 1, __ATOMIC_RELAXED);
}

RUNTIME_SOURCE(.process_began = begin_process);

/* glibc's struct new_sem, on 64-bit machines. */
typedef struct SemaphoreParts {
    uint32_t value;
    uint32_t waiters;
    int is_shared;
} SemaphoreParts;

static uint64_t key_of(LockKind kind, const volatile void *lock)
{
    if (kind == KIND_SEMAPHORE)
        return wake_key(OBJECT_SEMAPHORE, (uintptr_t)lock) |
               (((const volatile SemaphoreParts *)lock)->is_shared ? WAKE_IS_SHARED : 0);
    return wake_key(kind == KIND_CONDITION ? OBJECT_CONDITION
                    : kind == KIND_BARRIER ? OBJECT_BARRIER
                                           : OBJECT_LOCK,
                    (uintptr_t)lock);
}

void lock_waking(LockKind kind, const volatile void *lock)
{
    if (kind == KIND_BARRIER || lock_has_waiters(lock) ||
        (kind == KIND_SEMAPHORE && ((const volatile SemaphoreParts *)lock)->waiters))
        wake_signal(key_of(kind, lock));
}

static void send(RecordKind record, const volatile void *lock, LockKind kind, int detail)
{
    if (record == RECORD_LOCK_RELEASE && watches_wakeups())
        wake_signal(key_of(kind, lock));
    RuntimeThread *thread = runtime_wants(RECORD_LOCK_WAIT) ? runtime_enter() : NULL;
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
    built_lock_forget(lock);
    const volatile void **slot = find_slot(lock, lock);
    if (slot)
        __atomic_store_n(slot, NULL, __ATOMIC_RELAXED);
}

static void count_waiter(LockKind kind, const volatile void *lock, int change)
{
    if (kind <= KIND_SEMAPHORE || (kind == KIND_CONDITION && runtime.settings.sees_all_wakeups))
        __atomic_fetch_add(&lock_watch->waiters[lock_slot(lock) % WAITER_COUNTERS], change,
                           __ATOMIC_SEQ_CST);
}

static const volatile void **awaited_at(const volatile void *lock)
{
    return &lock_watch->awaited[lock_slot(lock) % WAITER_COUNTERS];
}

/* A thread that gets in ahead of the waiters has followed the last holder no less than they would have. */
static void note_overtaking(const volatile void *lock)
{
    if (!watches_wakeups() || __atomic_load_n(awaited_at(lock), __ATOMIC_RELAXED) != lock)
        return;
    uint64_t now = runtime_now();
    if (now - overtaking_time < OVERTAKING_REST_TICKS)
        return;
    overtaking_time = now;
    wake_signal(key_of(KIND_MUTEX, lock) | WAKE_IS_TAKING);
}

static void begin_wait(LockKind kind, const volatile void *lock, const int *owner)
{
    if (lock)
        lock_used(lock);
    /* Counted first: whoever takes the lock after the owner is read then reports that itself. */
    wait_start = runtime_now();
    awaited_key = lock && watches_wakeups() ? key_of(kind, lock) : 0;
    if (wake_object(awaited_key) == OBJECT_LOCK)
        __atomic_store_n(awaited_at(lock), lock, __ATOMIC_RELAXED);
    count_waiter(kind, lock, 1);
    send(RECORD_LOCK_WAIT, lock, kind, owner ? __atomic_load_n(owner, __ATOMIC_RELAXED) : 0);
}

static void end_wait(LockKind kind, const volatile void *lock, int error)
{
    count_waiter(kind, lock, -1);
    wake_report_outcome(wait_start, awaited_key, error);
    send(RECORD_LOCK_WAIT_END, lock, kind, error);
}

void lock_wait_begin(LockKind kind, const volatile void *lock, const int *owner)
{
    if (!built_lock_around(lock))
        begin_wait(kind, lock, owner);
}

void lock_wait_end(LockKind kind, const volatile void *lock, int error)
{
    if (!built_lock_around(lock))
        end_wait(kind, lock, error);
}

static void send_name(const BuiltLock *lock)
{
    RuntimeThread *thread = runtime_wants(RECORD_LOCK_WAIT) ? runtime_enter() : NULL;
    if (!thread)
        return;
    size_t size = strlen(lock->name) + 1;
    LockRecord *record = runtime_reserve(thread, RECORD_LOCK_NAME, 0, sizeof *record + size);
    if (record) {
        *record = (LockRecord){(uintptr_t)lock->mutex};
        memcpy(record + 1, lock->name, size);
        runtime_commit(thread);
    }
    runtime_leave();
}

bool lock_waits_for_built(const void *condition)
{
    const BuiltLock *lock = built_lock_around(condition);
    if (lock && lock->condition == condition && !awaited_built_lock) {
        awaited_built_lock = lock;
        send_name(lock);
        begin_wait(KIND_MUTEX, lock->mutex, NULL);
    }
    return lock;
}

/* A thread lets go of a built lock's mutex after it has set the flag or cleared it. */
void lock_report(RecordKind record, const volatile void *lock)
{
    const BuiltLock *built = built_lock_around(lock);
    if (!built) {
        if (record == RECORD_LOCK_TAKEN)
            note_overtaking(lock);
        send(record, lock, KIND_MUTEX, 0);
    } else if (record != RECORD_LOCK_RELEASE || lock != built->mutex) {
        return;
    } else if (awaited_built_lock == built) {
        awaited_built_lock = NULL;
        end_wait(KIND_MUTEX, lock, 0);
    } else {
        send(__atomic_load_n(built->is_held, __ATOMIC_RELAXED) ? RECORD_LOCK_TAKEN
                                                               : RECORD_LOCK_RELEASE,
             lock, KIND_MUTEX, 0);
    }
}
