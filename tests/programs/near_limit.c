/* Maps all but a little of the address space that its limit leaves it.
 * Build: gcc -O2 -g -Wall -Wextra near_limit.c     Run: ./near_limit MIB [LIMIT_MIB]
 * Answer: it prints ok, if it may have about 16 MiB more than it asks for. */
#include "case.h"

#include <sys/resource.h>

static void *volatile kept;

NOINLINE void take_it_all(size_t size)
{
    CHECK((kept = malloc(size)));
    BURN_MS(60);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    BURN_MS(20);
    rlim_t limit = argc > 2 ? strtoul(argv[2], NULL, 10) << 20 : 0;
    CHECK(!limit || setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    take_it_all(strtoul(argv[1], NULL, 10) << 20);
    puts("ok");
    return 0;
}
