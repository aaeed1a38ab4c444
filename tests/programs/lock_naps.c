/* Three threads take turns, and each spends its turn in a timed wait that nobody ends, as Java's sleep does.
 * Build: gcc -O2 -g -pthread lock_naps.c -o lock_naps     Run: ./lock_naps NAP_US
 * Answer: the path is `nap`, for the nanoseconds that it prints. A faster `take_turn` saves nothing. */
#include "case.h"

#include <pthread.h>
#include <semaphore.h>

enum { THREADS = 3, TOTAL_US = 900000 };

static sem_t turns[THREADS];
static long nap_us, napped_ns;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

NOINLINE void nap(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    long start = now_ns();
    long end = start + nap_us * 1000;
    pthread_mutex_lock(&lock);
    pthread_cond_timedwait(&never, &lock, &(struct timespec){end / 1000000000, end % 1000000000});
    pthread_mutex_unlock(&lock);
    napped_ns += now_ns() - start;
}

NOINLINE void take_turn(long number)
{
    sem_wait(&turns[number]);
    NO_TAIL_CALL();
}

static void *work(void *number)
{
    for (long i = 0; i < TOTAL_US / THREADS / nap_us; i++) {
        take_turn((long)number);
        nap();
        sem_post(&turns[((long)number + 1) % THREADS]);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    nap_us = atol(argv[1]);
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        sem_init(&turns[i], 0, i == 0);
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (long i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", napped_ns);
}
