/* Finds kymo's channel among its own mappings, and writes over it as a buggy program might.
 * Build: gcc -O2 -g channel_vandal.c -pthread     Run: ./channel_vandal [SEED]
 * Answer: it prints ok. With no seed it harms nothing, and prints its first page of records. */
#include "case.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* The channel ends with its pool of pages. */
enum { PAGE_BYTES = 8192, POOL_BYTES = 4608 * PAGE_BYTES, BUSY_BYTES = 4 * PAGE_BYTES };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static unsigned char *find_pool(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        unsigned long start = strtoul(line, &rest, 16);
        unsigned long end = strtoul(rest + 1, NULL, 16);
        if (strstr(line, "SYSV") && end - start > POOL_BYTES)
            return (unsigned char *)(end - POOL_BYTES);
    }
    exit(1);
}

static void *work(void *unused)
{
    pthread_mutex_lock(&lock);
    void *volatile block = realloc(malloc(10), 1000);
    free(block);
    int fd = open("/dev/null", O_WRONLY);
    CHECK(write(fd, "x", 1) == 1 && close(fd) == 0);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(int argc, char **argv)
{
    unsigned char *pool = find_pool();
    unsigned seed = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    for (int round = 0; round < (seed ? 300 : 2); round++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
        work(NULL);
        pthread_join(thread, NULL);
        for (int i = 0; argc > 1 && i < 20; i++)
            pool[rand_r(&seed) % BUSY_BYTES] = (unsigned char)rand_r(&seed);
    }
    if (argc > 1)
        puts("ok");
    else
        fwrite(pool, 1, PAGE_BYTES, stdout);
}
