/* Threads hand over by semaphores and flags, so only --wakeups, if anything, would show who waits for whom.
 * Build: gcc -O2 -g -Wall -Wextra -pthread blind_waits.c -o blind_waits     Run: ./blind_waits SHAPE
 * Answer, on two idle processors, with what halving a function saves:
 *   pool:   two threads work for 300 ms, and then main has 150 ms of its own. `work` saves most.
 *   feed:   a thread makes 50 items in 8 ms each, and main takes 5 ms for each. `work` saves most.
 *   chain:  a thread works for 300 ms and ends; a second has 100 ms more to do; then main has 100 ms. `work` saves most.
 *   tail:   main waits for 200 ms of work, and then has 300 ms of its own while the thread goes on. `own` saves most.
 *   beside: main waits for 300 ms of work, and has 200 ms of its own; `more` has 450 ms meanwhile, and saves nothing.
 *   flag:   main has 600 ms of its own, and then stops a thread that has been working all along. `own` saves 300 ms.
 *   beat:   likewise, but that thread sleeps for 35 ms between its looks at the flag.
 *   watch:  main sleeps for 10 ms between its looks at a flag, which a thread sets after 600 ms of `own`. That saves 300 ms.
 *   serve:  main makes 150 items in 4 ms each, and a thread takes 3 ms for each. `own` saves 150 ms. */
#include "case.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { ITEMS = 150 };

static sem_t done, passed;
static atomic_bool is_over;

#define STEP(name)              \
    NOINLINE void name(long us) \
    {                           \
        BURN_US(us);            \
    }
STEP(work)
STEP(own)
STEP(more)

static void *worker(void *semaphore)
{
    work(300000);
    sem_post(semaphore);
    return NULL;
}

static void *feeder(void *unused)
{
    for (int i = 0; i < 50; i++) {
        work(8000);
        sem_post(&done);
    }
    return unused;
}

static void *follower(void *unused)
{
    sem_wait(&passed);
    more(100000);
    sem_post(&done);
    return unused;
}

static void *lingerer(void *unused)
{
    work(200000);
    sem_post(&done);
    work(250000);
    return unused;
}

static void *bystander(void *unused)
{
    more(450000);
    return unused;
}

static void *poller(void *unused)
{
    sem_post(&done);
    while (!is_over)
        work(50);
    return unused;
}

static void *beater(void *unused)
{
    sem_post(&done);
    while (!is_over)
        usleep(35000);
    return unused;
}

static void *watched(void *unused)
{
    own(600000);
    is_over = true;
    return unused;
}

static void *server(void *unused)
{
    for (int i = 0; i < ITEMS; i++) {
        sem_wait(&passed);
        work(3000);
    }
    return unused;
}

int main(int count, char **words)
{
    static const struct Shape {
        const char *name;
        void *(*first)(void *), *(*second)(void *);
        int rounds, own_ms;
    } shapes[] = {{"pool", worker, worker, 2, 75},       {"feed", feeder, NULL, 50, 5},
                  {"chain", follower, worker, 1, 100},   {"tail", lingerer, NULL, 1, 300},
                  {"beside", worker, bystander, 1, 200}, {"flag", poller, NULL, 1, 600},
                  {"beat", beater, NULL, 1, 600},        {"serve", server, NULL, ITEMS, 4},
                  {"watch", watched, NULL, 0, 0}};
    const struct Shape *shape = shapes;
    for (; count < 2 || strcmp(words[1], shape->name) != 0; shape++)
        CHECK(shape + 1 < shapes + sizeof shapes / sizeof *shapes);
    sem_init(&done, 0, 0);
    sem_init(&passed, 0, 0);
    pthread_t first, second = 0;
    pthread_create(&first, NULL, shape->first, &done);
    if (shape->second)
        pthread_create(&second, NULL, shape->second, shape->first == follower ? &passed : &done);
    for (int i = 0; i < shape->rounds; i++) {
        if (shape->first != server)
            sem_wait(&done);
        own(shape->own_ms * 1000L);
        if (shape->first == server)
            sem_post(&passed);
    }
    while (shape->first == watched && !is_over)
        usleep(10000);
    is_over = true;
    pthread_join(first, NULL);
    if (shape->second)
        pthread_join(second, NULL);
}
