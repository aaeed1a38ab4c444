/* The main thread waits on a semaphore, so only --wakeups would show for whom.
 * Build: gcc -O2 -g -Wall -Wextra -pthread blind_waits.c -o blind_waits     Run: ./blind_waits pool|feed|chain|tail|flag
 * Answer, on two idle processors: halving `work` saves most, but with tail and flag, halving `own` does.
 *   pool:  two threads work for 300 ms, and then main has 150 ms of its own.
 *   feed:  a thread makes 50 items in 8 ms each, and main takes 5 ms for each.
 *   chain: a thread works for 300 ms and ends; a second has 100 ms more to do; then main has 100 ms.
 *   tail:  main waits for 200 ms of work, and then has 300 ms of its own while the thread goes on.
 *   flag:  main has 600 ms of its own, and then stops a thread that has been working all along. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

static sem_t done, passed;
static atomic_bool is_over;

static inline __attribute__((always_inline)) void spin(long ms)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 100000; i++)
            __asm__ volatile("");
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < ms * 1000000);
}

#define STEP(name)                            \
    __attribute__((noipa)) void name(long ms) \
    {                                         \
        spin(ms);                             \
    }
STEP(work)
STEP(own)
STEP(more)

static void *worker(void *semaphore)
{
    work(300);
    sem_post(semaphore);
    return NULL;
}

static void *feeder(void *unused)
{
    for (int i = 0; i < 50; i++) {
        work(8);
        sem_post(&done);
    }
    return unused;
}

static void *follower(void *unused)
{
    sem_wait(&passed);
    more(100);
    sem_post(&done);
    return unused;
}

static void *lingerer(void *unused)
{
    work(200);
    sem_post(&done);
    work(250);
    return unused;
}

static void *poller(void *unused)
{
    sem_post(&done);
    while (!is_over)
        work(0);
    return unused;
}

int main(int count, char **words)
{
    const struct {
        const char *name;
        void *(*first)(void *), *(*second)(void *);
        int posts, own_ms;
    } shapes[] = {{"pool", worker, worker, 2, 75},
                  {"feed", feeder, NULL, 50, 5},
                  {"chain", follower, worker, 1, 100},
                  {"tail", lingerer, NULL, 1, 300},
                  {"flag", poller, NULL, 1, 600}};
    int at = 0;
    while (count > 1 && at < 4 && strcmp(words[1], shapes[at].name) != 0)
        at++;
    sem_init(&done, 0, 0);
    sem_init(&passed, 0, 0);
    pthread_t first, second = 0;
    pthread_create(&first, NULL, shapes[at].first, &done);
    bool has_second = shapes[at].second;
    if (has_second)
        pthread_create(&second, NULL, shapes[at].second,
                       shapes[at].first == follower ? &passed : &done);
    for (int i = 0; i < shapes[at].posts; i++) {
        sem_wait(&done);
        own(shapes[at].own_ms);
    }
    is_over = true;
    pthread_join(first, NULL);
    if (has_second)
        pthread_join(second, NULL);
}
