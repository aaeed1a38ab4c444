/* One wait of about 100 ms on each kind of lock, and calls whose results must not change.
 * Build: g++ -O2 -g -Wall -Wextra -std=c++17 lock_kinds.cc -o lock_kinds -pthread     Run: ./lock_kinds
 * Answer: each want_* waits once for its hold_*, as contention. want_heap's lock is named by
 * make_account, and want_member's is shelf+0x8. await_post, await_barrier and await_thread wait
 * for events. want_twice_held waits for hold_first for about 100 ms, then hold_second for 200 ms. */
#include "case.h"

#include <errno.h>
#include <mutex>
#include <pthread.h>
#include <semaphore.h>
#include <shared_mutex>
#include <thread>
#include <threads.h>
#include <unistd.h>

#define CASE extern "C" NOINLINE void

static volatile int is_held;
static std::shared_mutex table_lock;
static pthread_spinlock_t spin_lock;
static sem_t permit, posted;
static mtx_t c11_lock;
static pthread_barrier_t barrier;
static pthread_mutex_t timed_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t twice_held = PTHREAD_RWLOCK_INITIALIZER;
static std::mutex *account;
struct {
    long count;
    std::mutex lock;
} shelf;

static void keep(int ms = 100)
{
    __atomic_add_fetch(&is_held, 1, __ATOMIC_SEQ_CST);
    usleep(ms * 1000);
}

#define PAIR(name, take, give, want, done) \
    CASE hold_##name()                     \
    {                                      \
        take;                              \
        keep();                            \
        give;                              \
        NO_TAIL_CALL();                    \
    }                                      \
    CASE want_##name()                     \
    {                                      \
        want;                              \
        done;                              \
        NO_TAIL_CALL();                    \
    }
#define SAME(name, take, give) PAIR(name, take, give, take, give)

SAME(heap, account->lock(), account->unlock())
SAME(member, shelf.lock.lock(), shelf.lock.unlock())
SAME(spin, pthread_spin_lock(&spin_lock), pthread_spin_unlock(&spin_lock))
SAME(permit, sem_wait(&permit), sem_post(&permit))
SAME(c11, mtx_lock(&c11_lock), mtx_unlock(&c11_lock))
PAIR(read, table_lock.lock(), table_lock.unlock(), table_lock.lock_shared(),
     table_lock.unlock_shared())
PAIR(write, table_lock.lock_shared(), table_lock.unlock_shared(), table_lock.lock(),
     table_lock.unlock())

CASE make_account()
{
    account = new std::mutex;
    std::lock_guard<std::mutex> guard(*account);
}
CASE post_late()
{
    keep();
    sem_post(&posted);
}
CASE await_post()
{
    CHECK(sem_wait(&posted) == 0);
}
CASE arrive_late()
{
    keep();
    pthread_barrier_wait(&barrier);
}
CASE await_barrier()
{
    CHECK(pthread_barrier_wait(&barrier) <= 0);
}
CASE await_thread()
{
    std::thread([] { keep(); }).join();
}

CASE hold_first()
{
    pthread_rwlock_rdlock(&twice_held);
    keep(100);
    CHECK(!pthread_rwlock_unlock(&twice_held));
}
CASE hold_second()
{
    pthread_rwlock_rdlock(&twice_held);
    keep(300);
    CHECK(!pthread_rwlock_unlock(&twice_held));
}
CASE want_twice_held()
{
    CHECK(!pthread_rwlock_wrlock(&twice_held));
}

CASE hold_timed()
{
    pthread_mutex_lock(&timed_lock);
    keep(300);
    CHECK(!pthread_mutex_unlock(&timed_lock));
}
CASE want_timed()
{
    timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + 20000000) / 1000000000;
    until.tv_nsec = (until.tv_nsec + 20000000) % 1000000000;
    errno = EDOM;
    CHECK(pthread_mutex_clocklock(&timed_lock, CLOCK_MONOTONIC, &until) == ETIMEDOUT &&
          errno == EDOM);
}

static void contend(void (*hold)(), void (*want)(), void (*hold_too)() = nullptr)
{
    is_held = 0;
    std::thread holder(hold), other([=] {
        if (hold_too)
            hold_too();
    });
    while (is_held < (hold_too ? 2 : 1))
        usleep(100);
    want();
    holder.join();
    other.join();
}

static void check_results()
{
    static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, robust;
    CHECK(pthread_mutex_lock(&checked) == 0);
    CHECK(pthread_mutex_lock(&checked) == EDEADLK);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    std::thread([] { pthread_mutex_lock(&robust); }).join();
    CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD && pthread_mutex_unlock(&robust) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
    timespec past = {0, 0};
    CHECK(sem_timedwait(&posted, &past) == -1 && errno == ETIMEDOUT);

    /* A wait is a cancellation point even if it need not block. */
    for (int permits = 0; permits < 2; permits++) {
        pthread_t thread;
        void *result;
        sem_init(&posted, 0, permits);
        pthread_create(
            &thread, nullptr,
            [](void *) -> void * {
                pthread_cancel(pthread_self());
                sem_wait(&posted);
                return nullptr;
            },
            nullptr);
        CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    }
}

int main()
{
    pthread_spin_init(&spin_lock, 0);
    sem_init(&permit, 0, 1);
    sem_init(&posted, 0, 0);
    mtx_init(&c11_lock, mtx_plain);
    pthread_barrier_init(&barrier, nullptr, 2);
    make_account();
    contend(hold_heap, want_heap);
    contend(hold_member, want_member);
    contend(hold_spin, want_spin);
    contend(hold_permit, want_permit);
    contend(hold_c11, want_c11);
    contend(hold_read, want_read);
    contend(hold_write, want_write);
    contend(hold_timed, want_timed);
    contend(hold_first, want_twice_held, hold_second);
    contend(post_late, await_post);
    contend(arrive_late, await_barrier);
    await_thread();
    check_results();
    puts("ok");
}
