/* Nearly all of the time is in the kernel, where an ordinary user's perf samples are dropped.
 * Build: gcc -O2 -g -Wall -Wextra kernel_callers.c -o kernel_callers     Run: ./kernel_callers
 * Answer: prints ok, so no read was cut short; read_random has 50% of the CPU time, and stat_root and touch_pages
 * 25% each, under main, for any user. For root, the kernel's own functions stand under them. */
#include "case.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOR_MS(ms) for (long end = cpu_us() + (ms)*1000L; cpu_us() < end;)

NOINLINE void read_random(void)
{
    static char block[1 << 18];
    int fd = open("/dev/urandom", O_RDONLY);
    FOR_MS(600)
    if (read(fd, block, sizeof block) != sizeof block)
        exit(1);
}

NOINLINE void stat_root(void)
{
    struct stat status;
    FOR_MS(300)
    for (int i = 0; i < 200; i++)
        stat("/usr/../usr/../usr/lib", &status);
}

NOINLINE void touch_pages(void)
{
    enum { BYTES = 1 << 20 };
    FOR_MS(300)
    {
        volatile char *pages =
            mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int at = 0; at < BYTES; at += 4096)
            pages[at] = 1;
        munmap((void *)pages, BYTES);
    }
}

int main(void)
{
    read_random();
    stat_root();
    touch_pages();
    puts("ok");
}
