/* A contended mutex next to a CLOCK_MONOTONIC condition variable, which breaks if a wrapper binds the old pthread_cond symbol version.
 * Build: gcc -O2 -g -Wall -Wextra lock_and_cond.c -o lock_and_cond -pthread     Run: ./lock_and_cond
 * Answer: the program still prints ok; blocked_on_mutex waits 150-300 ms, once, on a mutex held by lock_holder; idle_on_cond waits 200-300 ms, shown as a condition wait and not as contention; uncontended_locks waits for nothing. */
#include "case.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t busy = PTHREAD_MUTEX_INITIALIZER, calm = PTHREAD_MUTEX_INITIALIZER;
static sem_t taken;

static long now_ms(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000L + t.tv_nsec / 1000000;
}

NOINLINE void *lock_holder(void *arg)
{
    struct timespec left = {0, 200000000};
    pthread_mutex_lock(&busy);
    sem_post(&taken);
    while (nanosleep(&left, &left) != 0) {
    }
    pthread_mutex_unlock(&busy);
    return arg;
}

NOINLINE void blocked_on_mutex(void)
{
    CHECK(pthread_mutex_lock(&busy) == 0 && pthread_mutex_unlock(&busy) == 0);
}

NOINLINE void uncontended_locks(void)
{
    for (int i = 0; i < 10000; i++)
        CHECK(pthread_mutex_lock(&calm) == 0 && pthread_mutex_unlock(&calm) == 0);
}

NOINLINE void idle_on_cond(void)
{
    pthread_cond_t cond;
    pthread_condattr_t attr;
    pthread_condattr_init(&attr);
    pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
    CHECK(pthread_cond_init(&cond, &attr) == 0);
    long due = now_ms() + 201;
    struct timespec until = {due / 1000, due % 1000 * 1000000};
    int rc;
    pthread_mutex_lock(&calm);
    while ((rc = pthread_cond_timedwait(&cond, &calm, &until)) == 0) {
    }
    pthread_mutex_unlock(&calm);
    CHECK(rc == ETIMEDOUT && now_ms() >= due);
}

int main(void)
{
    pthread_t t;
    sem_init(&taken, 0, 0);
    CHECK(pthread_create(&t, NULL, lock_holder, NULL) == 0);
    while (sem_wait(&taken) != 0) {
    }
    blocked_on_mutex();
    pthread_join(t, NULL);
    uncontended_locks();
    idle_on_cond();
    puts("ok");
    return 0;
}
