/* Copies its own code onto other pages at the same address, as programs do to get huge pages.
 * Build: gcc -O2 -g moved_text.c     Run: ./moved_text MILLISECONDS
 * Answer: moved_spin has that time, under main. */
#include "case.h"

#include <string.h>
#include <sys/mman.h>

NOINLINE static void moved_spin(long ms)
{
    BURN_MS(ms);
}

/* Its copy goes on running in its place. */
NOINLINE static void move_code(void)
{
    unsigned long start = 0;
    unsigned long end = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[4200]; !(start <= (unsigned long)move_code && (unsigned long)move_code < end);) {
        CHECK(fgets(line, sizeof line, maps));
        char *rest;
        start = strtoul(line, &rest, 16);
        end = strtoul(rest + 1, NULL, 16);
    }
    size_t size = end - start;
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, (const void *)start, size);
    CHECK(mprotect(copy, size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    CHECK(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == (void *)start);
    CHECK(mprotect((void *)start, size, PROT_READ | PROT_EXEC) == 0);
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    move_code();
    puts("ok");
    fflush(stdout);
    moved_spin(strtol(arguments[1], NULL, 10));
    NO_TAIL_CALL();
    return 0;
}
