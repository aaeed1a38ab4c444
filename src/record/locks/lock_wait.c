/* Charges the time up to each release to the holder that released. */
#include "record/locks/lock_wait.h"

/* A wait through more holders than this gives the rest to the last of them. */
enum { MAX_BLAMES = 64 };

void lock_free(Lock *lock)
{
    g_clear_pointer(&lock->waits, g_ptr_array_unref);
    g_free(lock->symbol);
    g_free(lock);
}

static void blame(LockWait *wait, Blame holder, uint64_t until)
{
    if (until <= wait->blamed_until)
        return;
    GArray *blames = wait->blames;
    size_t at = blames->len == MAX_BLAMES ? MAX_BLAMES - 1 : 0;
    while (at < blames->len && at + 1 < MAX_BLAMES &&
           (g_array_index(blames, Blame, at).stack != holder.stack ||
            g_array_index(blames, Blame, at).thread != holder.thread))
        at++;
    if (at == blames->len)
        g_array_append_vals(blames, &(Blame){holder.thread, holder.stack}, 1);
    g_array_index(blames, Blame, at).duration_ns += until - wait->blamed_until;
    wait->blamed_until = until;
    wait->last_blame = at;
}

void lock_release(Lock *lock, uint32_t thread, uint32_t stack, uint64_t time)
{
    bool is_new_holder = lock->last_holder.thread != thread || lock->last_holder.stack != stack;
    for (guint i = 0; is_new_holder && lock->waits && i < lock->waits->len; i++) {
        LockWait *wait = lock->waits->pdata[i];
        /* One that has all its holders gets the rest when it ends. Thousands may be waiting. */
        if (wait->last_blame + 1 < MAX_BLAMES)
            blame(wait, lock->last_holder, lock->release_time);
    }
    lock->last_holder = (Blame){thread, stack};
    lock->release_time = time;
    lock->owner = 0;
    lock->untaken_releases++;
}

void lock_take(Lock *lock, pid_t tid, uint64_t time)
{
    for (guint i = 0; !lock->untaken_releases && lock->waits && i < lock->waits->len; i++) {
        LockWait *wait = lock->waits->pdata[i];
        if (wait->kind != KIND_SEMAPHORE)
            break;
        wait->signal_ns += time - MIN(time, MAX(wait->start, lock->take_time));
    }
    lock->untaken_releases -= lock->untaken_releases > 0;
    lock->take_time = time;
    lock->owner = tid;
}

void lock_wait_start(LockWait *wait, Lock *lock, LockKind kind, uint32_t stack, uint64_t time)
{
    wait->lock = lock;
    wait->kind = kind;
    wait->stack = stack;
    wait->start = wait->blamed_until = time;
    g_array_set_size(wait->blames, 0);
    wait->last_blame = 0;
    wait->signal_ns = 0;
    if (!lock_kind_has_holder(kind))
        return;
    if (!lock->waits)
        lock->waits = g_ptr_array_new();
    g_ptr_array_add(lock->waits, wait);
}

Lock *lock_wait_stop(LockWait *wait, LockOutcome outcome, uint64_t time)
{
    Lock *lock = g_steal_pointer(&wait->lock);
    if (!lock_kind_has_holder(wait->kind))
        return lock;
    g_ptr_array_remove_fast(lock->waits, wait);
    if (!lock->waits->len)
        lock->untaken_releases = 0;
    blame(wait, lock->last_holder, lock->release_time);
    /* A semaphore that no holder has posted was a signal, and nobody is to blame. Those that it
     * wakes may pass it on, as a pool's workers do when they are told to end. */
    if (wait->signal_ns > (time - wait->start) / 2)
        g_array_set_size(wait->blames, 0);
    if (wait->kind == KIND_SEMAPHORE && !wait->blames->len)
        return lock;
    if (outcome != LOCK_GRANTED)
        blame(wait, wait->deadlocked_with, time);
    else if (wait->blames->len) /* the time that waking up takes */
        blame(wait, g_array_index(wait->blames, Blame, wait->last_blame), time);
    else /* the holder let go just as the wait began, perhaps too early to know of it */
        blame(wait, (Blame){0}, time);
    return lock;
}
