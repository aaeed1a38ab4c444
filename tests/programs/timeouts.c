/* The main thread waits for a worker by the named means, in a loop with a limit of 700 microseconds.
 * Build: gcc -O2 -g -pthread timeouts.c -o timeouts     Run: ./timeouts MEANS
 * Answer: the run is as much shorter as `fetch` is, which takes 300 ms. */
#include "case.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct timespec limit = {0, 700000};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static int ends[2];
static _Atomic int is_done;

NOINLINE void *fetch(void *unused)
{
    usleep(300000);
    pthread_mutex_lock(&lock);
    is_done = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    syscall(SYS_futex, &is_done, FUTEX_WAKE_PRIVATE, 1);
    sem_post(&semaphore);
    CHECK(write(ends[1], "", 1) == 1);
    return unused;
}

static bool await(const char *means)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long ns = now.tv_nsec + limit.tv_nsec;
    struct timespec deadline = {now.tv_sec + ns / 1000000000, ns % 1000000000};
    if (strcmp(means, "semaphore") == 0)
        return sem_timedwait(&semaphore, &deadline) == 0;
    if (strcmp(means, "poll") == 0)
        return ppoll(&(struct pollfd){ends[0], POLLIN}, 1, &limit, NULL) == 1;
    if (strcmp(means, "futex") == 0)
        syscall(SYS_futex, &is_done, FUTEX_WAIT_PRIVATE, false, &limit);
    else
        pthread_cond_timedwait(&changed, &lock, &deadline);
    return is_done;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && pipe(ends) == 0 && sem_init(&semaphore, 0, 0) == 0);
    if (strcmp(argv[1], "condition") == 0)
        pthread_mutex_lock(&lock);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fetch, NULL) == 0);
    while (!await(argv[1]))
        continue;
    usleep(50000);
}
