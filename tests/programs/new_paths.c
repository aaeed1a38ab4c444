/* Takes a new call path 20,000 times in a second or so, and says which it was.
 * Build: cc -O2 -g new_paths.c $(pkg-config --cflags --libs kymo)     Run: new_paths
 * Answer: each arrival's stack has a turn_0 or turn_1 for each bit of its path, the lowest first. */
#include <kymo.h>
#include <stdlib.h>
#include <unistd.h>

#define DISTINCT __attribute__((noipa))

KYMO_KIND(paths, "Call paths");
KYMO_STACK_EVENT(arrival, paths, "The end of a path", (u32, path, "Its turns"));

enum { DEPTH = 24, PATHS = 20000 };

static volatile unsigned sink;

static DISTINCT void arrive(unsigned path)
{
    KYMO_EMIT(arrival, path);
    void *volatile block = malloc(8);
    for (int i = 0; i < 10000; i++)
        sink++;
    free(block);
}

static void turn_0(unsigned path, int depth);
static void turn_1(unsigned path, int depth);

static inline __attribute__((always_inline)) void go_on(unsigned path, int depth)
{
    if (depth == DEPTH)
        arrive(path);
    else
        (path >> depth & 1 ? turn_1 : turn_0)(path, depth + 1);
    sink++;
}

static DISTINCT void turn_0(unsigned path, int depth)
{
    go_on(path, depth);
}

static DISTINCT void turn_1(unsigned path, int depth)
{
    go_on(path, depth);
}

int main(void)
{
    for (unsigned i = 0; i < PATHS; i++) {
        go_on(i * 2654435761U >> (32 - DEPTH), 0);
        if (i % 20 == 0)
            usleep(1000);
    }
    return 0;
}
