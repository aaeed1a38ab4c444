/* A pool of threads with nothing to do, while the main thread waits for something else.
 * Build: gcc -O2 -g -pthread sleepers.c     Run: ./sleepers THREADS MS [NAP_MS]
 * Answer: slow_step waits for MS. So does each thread: in await_work, or in naps of NAP_MS, or
 * if that is -1 for a mutex that is never released. */
#include "case.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t work, started;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int nap_ms;

NOINLINE static void *await_work(void *unused)
{
    sem_post(&started);
    if (!nap_ms)
        sem_wait(&work);
    if (nap_ms < 0)
        pthread_mutex_lock(&held);
    while (nap_ms)
        usleep(nap_ms * 1000);
    return unused;
}

NOINLINE static void slow_step(int ms)
{
    CHECK(nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000L}, NULL) == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3 && sem_init(&work, 0, 0) == 0 && pthread_mutex_lock(&held) == 0);
    CHECK(sem_init(&started, 0, 0) == 0);
    nap_ms = argc > 3 ? atoi(argv[3]) : 0;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    for (int i = atoi(argv[1]); i > 0; i--)
        CHECK(pthread_create(&(pthread_t){0}, &small, await_work, NULL) == 0);
    for (int i = atoi(argv[1]); i > 0; i--)
        CHECK(sem_wait(&started) == 0);
    slow_step(atoi(argv[2]));
    puts("ok");
}
