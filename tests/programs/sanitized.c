/* A sanitizer's runtime insists on being first, or owns malloc, threads and signals; a preloaded profiler stops the program.
 * Build: gcc -O2 -g -Wall -Wextra -fsanitize=address -pthread sanitized.c     Run: ./sanitized     (also -fsanitize=thread, leak; clang; or no -fsanitize, under env LD_PRELOAD=$(gcc -print-file-name=libasan.so))
 * Answer: prints ok and exits 0; spin_main and spin_worker each have about 200 ms; allocate_here makes 100 blocks, 100000 bytes, or the profiler says that it cannot see them. */
#include "case.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long shared;
static void *volatile kept;

NOINLINE void spin_main(void)
{
    BURN_MS(200);
}
NOINLINE void spin_worker(void)
{
    BURN_MS(200);
}
NOINLINE void allocate_here(void)
{
    for (int i = 0; i < 100; i++)
        free(kept = malloc(1000));
}

static void count(void)
{
    for (int i = 0; i < 1000; i++) {
        pthread_mutex_lock(&lock);
        shared++;
        pthread_mutex_unlock(&lock);
    }
}

static void *worker(void *unused)
{
    spin_worker();
    count();
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    spin_main();
    count();
    pthread_join(thread, NULL);
    allocate_here();
    CHECK(shared == 2000);
    puts("ok");
    return 0;
}
