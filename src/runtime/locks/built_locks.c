/* A short list that is read without a lock. */
#include "runtime/locks/built_locks.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_BUILT_LOCKS = 64 };

static BuiltLock locks[MAX_BUILT_LOCKS];
static bool is_taken[MAX_BUILT_LOCKS];
static size_t count;

void built_lock_declare(BuiltLock lock)
{
    size_t slot = 0;
    while (slot < MAX_BUILT_LOCKS && __atomic_exchange_n(&is_taken[slot], true, __ATOMIC_ACQUIRE))
        slot++;
    if (slot == MAX_BUILT_LOCKS)
        return;
    size_t parts_bytes = lock.parts_bytes;
    lock.parts_bytes = 0;
    locks[slot] = lock;
    __atomic_store_n(&locks[slot].parts_bytes, parts_bytes, __ATOMIC_RELEASE);
    for (size_t seen = 0; seen <= slot;)
        if (__atomic_compare_exchange_n(&count, &seen, slot + 1, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            break;
}

const BuiltLock *built_lock_around(const volatile void *address)
{
    for (size_t i = 0; i < __atomic_load_n(&count, __ATOMIC_ACQUIRE); i++) {
        size_t parts_bytes = __atomic_load_n(&locks[i].parts_bytes, __ATOMIC_ACQUIRE);
        if ((uintptr_t)address - (uintptr_t)locks[i].parts < parts_bytes)
            return &locks[i];
    }
    return NULL;
}

void built_lock_forget(const volatile void *mutex)
{
    const BuiltLock *lock = built_lock_around(mutex);
    if (!lock || lock->mutex != mutex)
        return;
    __atomic_store_n(&locks[lock - locks].parts_bytes, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&is_taken[lock - locks], false, __ATOMIC_RELEASE);
}
