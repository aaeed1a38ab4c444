/* Uses known amounts of memory, faults, I/O and threads, and prints the kernel's account of it.
 * Build: gcc -O2 -g -pthread known_usage.c     Run: ./known_usage
 * Answer: touch_many makes 6,000 page faults and touch_few 2,000, in the 8,000 pages from the
 * address that it prints first. It writes 3,000,000 bytes besides its line, and has 4 threads. */
#include "case.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAGE = 4096 };

NOINLINE static void touch_many(volatile char *memory)
{
    for (long i = 0; i < 6000; i++)
        memory[i * PAGE] = 1;
}

NOINLINE static void touch_few(volatile char *memory)
{
    for (long i = 6000; i < 8000; i++)
        memory[i * PAGE] = 2;
}

static void *doze(void *unused)
{
    for (int i = 0; i < 20; i++)
        usleep(10000);
    return unused;
}

int main(void)
{
    char *memory =
        mmap(NULL, 8000L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, 8000L * PAGE, MADV_NOHUGEPAGE);
    touch_many(memory);
    touch_few(memory);
    int sink = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 3; i++)
        CHECK(write(sink, memory, 1000000) == 1000000);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, doze, NULL) == 0);
    BURN_MS(100);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%lu %ld %ld %ld\n", (unsigned long)memory, usage.ru_minflt, usage.ru_nvcsw,
           (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
               usage.ru_stime.tv_usec);
}
