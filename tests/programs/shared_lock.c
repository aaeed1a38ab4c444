/* Each thread sleeps inside one lock, and then outside it for a time of its own. The first is named `first`.
 * Build: gcc -O2 -g -pthread shared_lock.c -o shared_lock     Run: ./shared_lock TURNS INSIDE_US OUTSIDE_US...
 * Answer: the run takes as long as its slowest thread, or as all the time inside, whichever is longer. */
#include "case.h"

#include <pthread.h>
#include <unistd.h>

enum { MOST_THREADS = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int turns, inside_us;

NOINLINE void inside(void)
{
    usleep(inside_us);
    NO_TAIL_CALL();
}

NOINLINE void outside(int us)
{
    usleep(us);
    NO_TAIL_CALL();
}

static void *work(void *outside_us)
{
    for (int i = 0; i < turns; i++) {
        pthread_mutex_lock(&lock);
        inside();
        pthread_mutex_unlock(&lock);
        outside(atoi(outside_us));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int count = argc - 3;
    CHECK(count > 0 && count <= MOST_THREADS);
    turns = atoi(argv[1]);
    inside_us = atoi(argv[2]);
    pthread_t threads[MOST_THREADS];
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, argv[3 + i]) == 0);
    pthread_setname_np(threads[0], "first");
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
