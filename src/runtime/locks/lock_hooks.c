/* Hooks on mutexes, read-write locks and spin locks. Each tries the lock first, and only one that
 * is busy makes a record. */
#include "runtime/locks/lock_watch.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/single_threaded.h>
#include <threads.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

DECLARE_NEXT(pthread_mutex_trylock);
DECLARE_NEXT(pthread_rwlock_tryrdlock);
DECLARE_NEXT(pthread_rwlock_trywrlock);
DECLARE_NEXT(pthread_spin_trylock);
DECLARE_NEXT(mtx_trylock);

DECLARE_NEXT(pthread_mutex_lock);

/* glibc's own marks, from its pthreadP.h. */
enum { MUTEX_KIND_ROBUST = 16, OWNER_NOT_RECOVERABLE = INT_MAX - 1 };

/* glibc's trylock leaves a robust mutex that cannot be recovered locked, which its lock does not. */
static inline int try_mutex(pthread_mutex_t *lock)
{
    bool is_robust = lock->__data.__kind & MUTEX_KIND_ROBUST;
    if (UNLIKELY(is_robust && lock->__data.__owner == OWNER_NOT_RECOVERABLE))
        return NEXT(pthread_mutex_lock)(lock);
    return NEXT(pthread_mutex_trylock)(lock);
}

/* What differs between the families: how to try, where the owner is, and what results mean. */
#define MUTEX_FAMILY KIND_MUTEX, try_mutex, &lock->__data.__owner, EBUSY, result
#define READ_FAMILY \
    KIND_READ_LOCK, NEXT(pthread_rwlock_tryrdlock), &lock->__data.__cur_writer, EBUSY, result
#define WRITE_FAMILY \
    KIND_WRITE_LOCK, NEXT(pthread_rwlock_trywrlock), &lock->__data.__cur_writer, EBUSY, result
#define SPIN_FAMILY KIND_SPIN_LOCK, NEXT(pthread_spin_trylock), NULL, EBUSY, result
#define C11_FAMILY                                                                                \
    KIND_MUTEX, NEXT(mtx_trylock), &((pthread_mutex_t *)(void *)lock)->__data.__owner, thrd_busy, \
        result == thrd_timedout  ? ETIMEDOUT                                                      \
        : result == thrd_success ? 0                                                              \
                                 : EINVAL

#define TAKE(call, ...) TAKE_IN_FAMILY(call, __VA_ARGS__)
#define TAKE_IN_FAMILY(call, kind, try_lock, owner, busy, error) \
    if (UNLIKELY(!lock_is_known(lock)))                          \
        lock_used(lock);                                         \
    int result = try_lock(lock);                                 \
    if (LIKELY(result != busy)) {                                \
        lock_taken(lock);                                        \
        return result;                                           \
    }                                                            \
    lock_wait_begin(kind, lock, owner);                          \
    result = call;                                               \
    lock_wait_end(kind, lock, error);                            \
    return result

#define TAKING_HOOK(name, family, is_valid, parameters, arguments) \
    DECLARE_NEXT(name);                                            \
    RUNTIME_EXPORT int name parameters                             \
    {                                                              \
        if (!watches_locks() || !(is_valid))                       \
            return NEXT(name) arguments;                           \
        TAKE(NEXT(name) arguments, family##_FAMILY);               \
    }

#define PLAIN_HOOK(name, family, Type) TAKING_HOOK(name, family, true, (Type * lock), (lock))
#define TIMED_HOOK(name, family, Type)                                  \
    TAKING_HOOK(name, family, is_valid_deadline(CLOCK_REALTIME, until), \
                (Type * lock, const struct timespec *until), (lock, until))
#define CLOCK_HOOK(name, family, Type)                                        \
    TAKING_HOOK(name, family, is_valid_deadline(clock, until),                \
                (Type * lock, clockid_t clock, const struct timespec *until), \
                (lock, clock, until))

/* Does something first, and then makes the call. */
#define NOTING_HOOK(name, action, parameters, arguments) \
    DECLARE_NEXT(name);                                  \
    RUNTIME_EXPORT int name parameters                   \
    {                                                    \
        if (watches_locks())                             \
            action(lock);                                \
        return NEXT(name) arguments;                     \
    }

static __attribute__((noinline)) int take_mutex(pthread_mutex_t *lock)
{
    TAKE(NEXT(pthread_mutex_lock)(lock), MUTEX_FAMILY);
}

RUNTIME_EXPORT int pthread_mutex_lock(pthread_mutex_t *lock)
{
    /* With one thread, glibc takes a plain mutex without the atomic instruction of a trylock. */
    if (!watches_locks() ||
        (__libc_single_threaded && lock->__data.__kind == PTHREAD_MUTEX_NORMAL &&
         !lock->__data.__lock && lock_is_known(lock)))
        return NEXT(pthread_mutex_lock)(lock);
    return take_mutex(lock);
}

/* clang-format off */
TIMED_HOOK(pthread_mutex_timedlock, MUTEX, pthread_mutex_t)
CLOCK_HOOK(pthread_mutex_clocklock, MUTEX, pthread_mutex_t)
PLAIN_HOOK(pthread_rwlock_rdlock, READ, pthread_rwlock_t)
TIMED_HOOK(pthread_rwlock_timedrdlock, READ, pthread_rwlock_t)
CLOCK_HOOK(pthread_rwlock_clockrdlock, READ, pthread_rwlock_t)
PLAIN_HOOK(pthread_rwlock_wrlock, WRITE, pthread_rwlock_t)
TIMED_HOOK(pthread_rwlock_timedwrlock, WRITE, pthread_rwlock_t)
CLOCK_HOOK(pthread_rwlock_clockwrlock, WRITE, pthread_rwlock_t)
PLAIN_HOOK(pthread_spin_lock, SPIN, pthread_spinlock_t)
PLAIN_HOOK(mtx_lock, C11, mtx_t)
TIMED_HOOK(mtx_timedlock, C11, mtx_t)

NOTING_HOOK(pthread_mutex_unlock, lock_releasing, (pthread_mutex_t *lock), (lock))
NOTING_HOOK(pthread_rwlock_unlock, lock_releasing, (pthread_rwlock_t *lock), (lock))
NOTING_HOOK(pthread_spin_unlock, lock_releasing, (pthread_spinlock_t *lock), (lock))
NOTING_HOOK(mtx_unlock, lock_releasing, (mtx_t *lock), (lock))

NOTING_HOOK(pthread_mutex_init, lock_forget, (pthread_mutex_t *lock, const pthread_mutexattr_t *how), (lock, how))
NOTING_HOOK(pthread_mutex_destroy, lock_forget, (pthread_mutex_t *lock), (lock))
NOTING_HOOK(pthread_rwlock_destroy, lock_forget, (pthread_rwlock_t *lock), (lock))
NOTING_HOOK(pthread_spin_destroy, lock_forget, (pthread_spinlock_t *lock), (lock))
NOTING_HOOK(sem_init, lock_forget, (sem_t *lock, int is_shared, unsigned value), (lock, is_shared, value))
NOTING_HOOK(mtx_init, lock_forget, (mtx_t *lock, int type), (lock, type))
/* clang-format on */

/* std::lock takes all of its mutexes but the first in this way. */
RUNTIME_EXPORT int pthread_mutex_trylock(pthread_mutex_t *lock)
{
    int result = NEXT(pthread_mutex_trylock)(lock);
    if (!watches_locks() || result)
        return result;
    if (UNLIKELY(!lock_is_known(lock)))
        lock_used(lock);
    lock_taken(lock);
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
