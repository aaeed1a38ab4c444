/* lock_speed THREADS: prints the nanoseconds of an uncontended lock and unlock. With THREADS above
 * 1 it first starts a thread, since glibc skips atomic instructions until a process has two. */
#include "base/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { PAIRS = 20000000 };

static void *do_nothing(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;
    if (argc > 1 && strcmp(argv[1], "1") != 0)
        pthread_create(&thread, NULL, do_nothing, NULL);
    uint64_t start = clock_now_ns();
    for (int i = 0; i < PAIRS; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    printf("%.2f\n", (double)(clock_now_ns() - start) / PAIRS);
    return 0;
}
