/* endless_work SECONDS: all that could make a recorder grow. Each turn takes a call path that is
 * all but sure to be new, allocates, opens a file of a new name, and emits an event with new text.
 * Every so often it starts a thread, and a child with a new command line. */
#include <kymo.h>

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

KYMO_KIND(work, "The work");
KYMO_EVENT(turn, work, "One turn", (u64, number, "From 1"), (str, path, "What it looked for"));

enum { DEPTH = 24, TURN_NS = 500 * 1000, TURNS_FOR_A_TASK = 100 };

static volatile uint64_t sink;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static __attribute__((noinline)) void descend(uint64_t path, int depth, uint64_t end)
{
    if (!depth) {
        void *volatile block = malloc(64);
        while (now_ns() < end)
            sink++;
        free(block);
    } else if (path & 1) {
        descend(path >> 1, depth - 1, end);
        sink++;
    } else {
        sink--;
        descend(path >> 1, depth - 1, end);
        sink ^= 1;
    }
}

static void *run_child(void *path)
{
    pid_t pid;
    if (posix_spawnp(&pid, "true", NULL, NULL, (char *[]){"true", path, NULL}, environ) == 0)
        waitpid(pid, NULL, 0);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    uint64_t start = now_ns();
    uint64_t turns = (uint64_t)(strtod(argv[1], NULL) * 1e9 / TURN_NS);
    for (uint64_t number = 1; number <= turns; number++) {
        char path[64];
        snprintf(path, sizeof path, "no such folder/item %lu", number);
        KYMO_EMIT(turn, number, path);
        sink += (uint64_t)open(path, O_RDONLY | O_CLOEXEC);
        descend(number * 0x9e3779b97f4a7c15 >> 32, DEPTH, start + number * TURN_NS);
        pthread_t thread;
        if (number % TURNS_FOR_A_TASK == 0 && pthread_create(&thread, NULL, run_child, path) == 0)
            pthread_join(thread, NULL);
    }
    return 0;
}
