/* Hooks on the calls that wait for an event: conditions, semaphores, barriers and joins.
 * A wait that is cancelled sends no end, and the recorder ends it with its thread. */
#include "runtime/locks/lock_watch.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

#define POSIX_ERROR (result > 0 ? result : 0) /* a barrier gives one of its threads -1 */
#define C11_ERROR (result == thrd_timedout ? ETIMEDOUT : result == thrd_success ? 0 : EINVAL)

/* `mutex`, if not NULL, is let go for the length of the wait. */
#define WAITING_HOOK(name, kind, object, mutex, error, parameters, arguments) \
    DECLARE_NEXT(name);                                                       \
    RUNTIME_EXPORT int name parameters                                        \
    {                                                                         \
        runtime_may_block(BLOCKING_ON_EVENT);                                 \
        if (!watches_locks() || lock_waits_for_built(object))                 \
            return NEXT(name) arguments;                                      \
        const void *held = mutex;                                             \
        if (held)                                                             \
            lock_releasing(held);                                             \
        if (kind == KIND_BARRIER && watches_wakeups())                        \
            lock_waking(kind, object);                                        \
        lock_wait_begin(kind, object, NULL);                                  \
        int result = NEXT(name) arguments;                                    \
        lock_wait_end(kind, object, error);                                   \
        if (held)                                                             \
            lock_taken(held);                                                 \
        return result;                                                        \
    }

#define CONDITION_HOOK(name, ...) WAITING_HOOK(name, KIND_CONDITION, condition, lock, __VA_ARGS__)

#define JOIN_HOOK(name, error, parameters, arguments)                                        \
    DECLARE_NEXT(name);                                                                      \
    RUNTIME_EXPORT int name parameters                                                       \
    {                                                                                        \
        runtime_may_block(BLOCKING_ON_EVENT);                                                \
        bool is_watched = watches_locks();                                                   \
        if (!is_watched && !watches_ends())                                                  \
            return NEXT(name) arguments;                                                     \
        uint64_t start = runtime_now();                                                      \
        if (is_watched)                                                                      \
            lock_wait_begin(KIND_JOIN, NULL, NULL);                                          \
        int result = NEXT(name) arguments;                                                   \
        if (is_watched)                                                                      \
            lock_wait_end(KIND_JOIN, NULL, error);                                           \
        wake_report_outcome(start, watches_ends() ? wake_key(OBJECT_THREAD, id) : 0, error); \
        return result;                                                                       \
    }

#define SIGNAL_HOOK(name, Condition)                \
    DECLARE_NEXT(name);                             \
    RUNTIME_EXPORT int name(Condition *condition)   \
    {                                               \
        if (watches_wakeups() && lock_watch)        \
            lock_waking(KIND_CONDITION, condition); \
        return NEXT(name)(condition);               \
    }

typedef const struct timespec *Deadline;

/* clang-format off */
CONDITION_HOOK(pthread_cond_wait, POSIX_ERROR,
               (pthread_cond_t *condition, pthread_mutex_t *lock), (condition, lock))
CONDITION_HOOK(pthread_cond_timedwait, POSIX_ERROR,
               (pthread_cond_t *condition, pthread_mutex_t *lock, Deadline until),
               (condition, lock, until))
CONDITION_HOOK(pthread_cond_clockwait, POSIX_ERROR,
               (pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock, Deadline until),
               (condition, lock, clock, until))
CONDITION_HOOK(cnd_wait, C11_ERROR, (cnd_t *condition, mtx_t *lock), (condition, lock))
CONDITION_HOOK(cnd_timedwait, C11_ERROR,
               (cnd_t *condition, mtx_t *lock, Deadline until), (condition, lock, until))
WAITING_HOOK(pthread_barrier_wait, KIND_BARRIER, barrier, NULL, POSIX_ERROR,
             (pthread_barrier_t *barrier), (barrier))
JOIN_HOOK(pthread_join, POSIX_ERROR, (pthread_t id, void **value), (id, value))
JOIN_HOOK(pthread_timedjoin_np, POSIX_ERROR,
          (pthread_t id, void **value, Deadline until), (id, value, until))
JOIN_HOOK(pthread_clockjoin_np, POSIX_ERROR,
          (pthread_t id, void **value, clockid_t clock, Deadline until), (id, value, clock, until))
JOIN_HOOK(thrd_join, C11_ERROR, (thrd_t id, int *value), (id, value))
SIGNAL_HOOK(pthread_cond_signal, pthread_cond_t)
SIGNAL_HOOK(pthread_cond_broadcast, pthread_cond_t)
SIGNAL_HOOK(cnd_signal, cnd_t)
SIGNAL_HOOK(cnd_broadcast, cnd_t)
/* clang-format on */

/* The older versions take condition variables of another layout. */
#if defined(__x86_64__)
SYMBOL_VERSION(pthread_cond_wait, "pthread_cond_wait@GLIBC_2.3.2");
SYMBOL_VERSION(pthread_cond_timedwait, "pthread_cond_timedwait@GLIBC_2.3.2");
SYMBOL_VERSION(pthread_cond_signal, "pthread_cond_signal@GLIBC_2.3.2");
SYMBOL_VERSION(pthread_cond_broadcast, "pthread_cond_broadcast@GLIBC_2.3.2");
#endif

/* A semaphore is a lock to a thread that posts it after taking it, so each remembers its last. */
enum { REMEMBERED_SEMAPHORES = 4 };
static __thread const sem_t *taken_semaphores[REMEMBERED_SEMAPHORES];

static void remember_semaphore(const sem_t *semaphore)
{
    for (size_t i = REMEMBERED_SEMAPHORES - 1; i > 0; i--)
        taken_semaphores[i] = taken_semaphores[i - 1];
    taken_semaphores[0] = semaphore;
}

DECLARE_NEXT(sem_trywait);
DECLARE_NEXT(sem_post);

static int try_semaphore(sem_t *semaphore)
{
    int result = NEXT(sem_trywait)(semaphore);
    if (watches_locks() && !result) {
        lock_used(semaphore);
        remember_semaphore(semaphore);
    }
    return result;
}

RUNTIME_EXPORT int sem_trywait(sem_t *semaphore)
{
    return try_semaphore(semaphore);
}

RUNTIME_EXPORT int sem_post(sem_t *semaphore)
{
    for (size_t i = 0; watches_locks() && i < REMEMBERED_SEMAPHORES; i++) {
        if (taken_semaphores[i] == semaphore) {
            taken_semaphores[i] = NULL;
            lock_releasing(semaphore);
            break;
        }
    }
    if (watches_wakeups() && lock_watch)
        lock_waking(KIND_SEMAPHORE, semaphore);
    return NEXT(sem_post)(semaphore);
}

/* A wait is a cancellation point even when it need not block. */
static bool takes_at_once(sem_t *semaphore)
{
    int saved_errno = errno;
    pthread_testcancel();
    bool is_taken = try_semaphore(semaphore) == 0;
    errno = saved_errno;
    return is_taken;
}

#define SEMAPHORE_HOOK(name, is_valid, parameters, arguments)         \
    DECLARE_NEXT(name);                                               \
    RUNTIME_EXPORT int name parameters                                \
    {                                                                 \
        if (!watches_locks() || !(is_valid))                          \
            return NEXT(name) arguments;                              \
        if (takes_at_once(semaphore))                                 \
            return 0;                                                 \
        lock_wait_begin(KIND_SEMAPHORE, semaphore, NULL);             \
        int result = NEXT(name) arguments;                            \
        lock_wait_end(KIND_SEMAPHORE, semaphore, result ? errno : 0); \
        if (!result)                                                  \
            remember_semaphore(semaphore);                            \
        return result;                                                \
    }

/* clang-format off */
SEMAPHORE_HOOK(sem_wait, true, (sem_t *semaphore), (semaphore))
SEMAPHORE_HOOK(sem_timedwait, is_valid_deadline(CLOCK_REALTIME, until),
               (sem_t *semaphore, Deadline until), (semaphore, until))
SEMAPHORE_HOOK(sem_clockwait, is_valid_deadline(clock, until),
               (sem_t *semaphore, clockid_t clock, Deadline until), (semaphore, clock, until))
/* clang-format on */

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
