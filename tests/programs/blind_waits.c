/* Threads hand over by semaphores and flags, so only --wakeups, if anything, would show who waits for whom.
 * Build: gcc -O2 -g -Wall -Wextra -pthread blind_waits.c -o blind_waits     Run: ./blind_waits SHAPE
 * Answer, on two idle processors, with what halving a function saves:
 *   pool:   two threads work for 300 ms, and then main has 150 ms of its own. `work` saves most.
 *   feed:   a thread makes 50 items in 8 ms each, and main takes 5 ms for each. `work` saves most.
 *   chain:  a thread works for 300 ms and ends; a second has 100 ms more to do; then main has 100 ms. `work` saves most.
 *   tail:   main waits for 200 ms of work, and then has 300 ms of its own while the thread goes on. `own` saves most.
 *   beside: main waits for 300 ms of work, and has 200 ms of its own; `more` has 450 ms meanwhile, and saves nothing.
 *   flag:   main has 600 ms of its own, and then stops a thread that has been working all along. `own` saves 300 ms.
 *   beat:   likewise, but that thread sleeps for 340 ms between its looks at the flag, and so `own` saves 340 ms.
 *   watch:  main sleeps for 10 ms between its looks at a flag, which a thread sets after 600 ms of `own`: 300 ms.
 *   spin:   likewise, but main works meanwhile.
 *   serve:  main makes 150 items in 4 ms each, and a thread takes 3 ms for each. `own` saves 150 ms.
 *   queue:  main makes them in 1 ms, up to four ahead of a thread that has 4 ms of `own` for each: 300 ms.
 *   pace:   main sleeps three times for 280 ms, and a thread has 600 ms of `own`, which saves nothing.
 *   paced:  likewise, the other way round.
 *   late:   as watch, but main then has 100 ms of `more` before the join.
 *   lock:   two threads each take 100 turns of 1 ms of `work` and, under one lock, 2 ms of `own`: 200 ms and nothing.
 *   child:  main sleeps for 10 ms between its polls for a child that has 600 ms of `own`: 300 ms.
 *   tend:   likewise, but for 80 rounds, however soon the child ends. `own` saves nothing.
 *   share:  main and a thread take 120 jobs of 5 ms as they become free, in `own` and in `work`. Each saves 100 ms.
 *   even:   main has 300 ms of `own`, and a thread as much `work`. Neither saves anything.
 *   nap:    main sleeps for 1.2 s, and a thread has 450 ms of `more` meanwhile. Only the sleep counts. */
#include "case.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ITEMS = 150 };

static sem_t done, passed, room;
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
    while (!is_over)
        work(50);
    return unused;
}

static void *beater(void *unused)
{
    while (!is_over)
        usleep(340000);
    return unused;
}

static void *watcher(void *unused)
{
    while (!is_over)
        usleep(10000);
    return unused;
}

static void *setter(void *unused)
{
    own(600000);
    is_over = true;
    return unused;
}

static void *napper(void *unused)
{
    usleep(1200000);
    return unused;
}

static void *pacer(void *unused)
{
    for (volatile int i = 0; i < 3; i++)
        usleep(280000);
    return unused;
}

static void *late_watcher(void *unused)
{
    watcher(NULL);
    more(100000);
    return unused;
}

static void *locker(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < 100; i++) {
        work(1000);
        pthread_mutex_lock(&lock);
        own(2000);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static pid_t start_child(void)
{
    pid_t child = fork();
    if (!child) {
        own(600000);
        exit(0);
    }
    return child;
}

static void *parent(void *unused)
{
    for (pid_t child = start_child(); !waitpid(child, NULL, WNOHANG);)
        usleep(10000);
    return unused;
}

static void *supervisor(void *unused)
{
    pid_t child = start_child();
    for (int i = 0; i < 80; i++) {
        waitpid(child, NULL, WNOHANG);
        usleep(10000);
    }
    return unused;
}

static atomic_int jobs_left = 120;

static void *own_sharer(void *unused)
{
    while (jobs_left-- > 0)
        own(5000);
    return unused;
}

static void *work_sharer(void *unused)
{
    while (jobs_left-- > 0)
        work(5000);
    return unused;
}

static void *half(void *unused)
{
    own(300000);
    return unused;
}

#define ITEM_LOOP(name, wait, step, post) \
    static void *name(void *unused)       \
    {                                     \
        for (int i = 0; i < ITEMS; i++) { \
            wait;                         \
            step;                         \
            post;                         \
        }                                 \
        return unused;                    \
    }
ITEM_LOOP(slow_maker, , own(4000), sem_post(&passed))
ITEM_LOOP(quick_taker, sem_wait(&passed), work(3000), )
ITEM_LOOP(quick_maker, sem_wait(&room), work(1000), sem_post(&passed))
ITEM_LOOP(slow_taker, sem_wait(&passed), own(4000), sem_post(&room))

typedef void *Routine(void *);

static const struct Shape {
    const char *name;
    Routine *first, *second;
    int rounds, own_ms; /* in which main waits for `done`, and then computes */
    Routine *lead;      /* what it does after those */
} shapes[] = {{"pool", worker, worker, 2, 75, NULL},
              {"feed", feeder, NULL, 50, 5, NULL},
              {"chain", follower, worker, 1, 100, NULL},
              {"tail", lingerer, NULL, 1, 300, NULL},
              {"beside", worker, bystander, 1, 200, NULL},
              {"flag", poller, .lead = setter},
              {"beat", beater, .lead = setter},
              {"watch", setter, .lead = watcher},
              {"spin", setter, .lead = poller},
              {"serve", quick_taker, .lead = slow_maker},
              {"queue", slow_taker, .lead = quick_maker},
              {"pace", setter, .lead = pacer},
              {"paced", pacer, .lead = setter},
              {"late", setter, .lead = late_watcher},
              {"lock", locker, .second = locker},
              {"child", parent, .lead = NULL},
              {"tend", supervisor, .lead = NULL},
              {"share", work_sharer, .lead = own_sharer},
              {"even", worker, .lead = half},
              {"nap", bystander, .lead = napper}};

int main(int count, char **words)
{
    const struct Shape *shape = shapes;
    for (; count < 2 || strcmp(words[1], shape->name) != 0; shape++)
        CHECK(shape + 1 < shapes + sizeof shapes / sizeof *shapes);
    sem_init(&done, 0, 0);
    sem_init(&passed, 0, 0);
    sem_init(&room, 0, 4);
    pthread_t first, second = 0;
    pthread_create(&first, NULL, shape->first, &done);
    if (shape->second)
        pthread_create(&second, NULL, shape->second, shape->first == follower ? &passed : &done);
    for (int i = 0; i < shape->rounds; i++) {
        sem_wait(&done);
        own(shape->own_ms * 1000L);
    }
    if (shape->lead)
        shape->lead(NULL);
    pthread_join(first, NULL);
    if (shape->second)
        pthread_join(second, NULL);
}
