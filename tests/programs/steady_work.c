/* Leaks a block, takes a lock and writes a byte to the file "tally", round after round.
 * Build: gcc -O2 -g steady_work.c -pthread     Run: ./steady_work [ROUNDS]
 * Answer: it prints its pid, and at the end "ok" and the number of rounds. With no ROUNDS, it goes on
 * until its input is closed. */
#include "case.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

NOINLINE static void leak_one(void)
{
    static void *volatile kept;
    CHECK(kept = malloc(1));
}

NOINLINE static void write_one(int fd)
{
    CHECK(write(fd, "x", 1) == 1);
}

static void *churn(void *is_done)
{
    while (!__atomic_load_n((int *)is_done, __ATOMIC_RELAXED)) {
        pthread_mutex_lock(&lock);
        for (int i = 0; i < 100; i++) {
            void *volatile block = malloc(100);
            free(block);
        }
        pthread_mutex_unlock(&lock);
        usleep(100);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    long most = argc > 1 ? strtol(argv[1], NULL, 10) : LONG_MAX;
    int fd = open("tally", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    printf("%d\n", getpid());
    fflush(stdout);
    int is_done = 0;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn, &is_done) == 0);
    long rounds = 0;
    for (; rounds < most && (argc > 1 || !poll(&(struct pollfd){0, POLLIN}, 1, 0)); rounds++) {
        pthread_mutex_lock(&lock);
        leak_one();
        pthread_mutex_unlock(&lock);
        write_one(fd);
        BURN_US(1);
    }
    __atomic_store_n(&is_done, 1, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    printf("ok %ld\n", rounds);
}
