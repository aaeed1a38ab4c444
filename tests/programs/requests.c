/* A server's day: events with ever new text, in bursts of 100 a millisecond apart.
 * Run: ./requests COUNT [DUMP_AT]
 * Answer: request N has the path "/item/N" and the address labelled "the pool". After request
 * DUMP_AT it calls kymo_dump. */
#include <kymo.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

KYMO_KIND(server, "The server");
KYMO_EVENT(request, server, "One request", (u64, number, "From 1"),
           (str, path, "What it asked for"), (address, pool, "Where it was served from"));

int main(int argc, char **argv)
{
    static char pool;
    if (argc < 2)
        return 2;
    unsigned long count = strtoul(argv[1], NULL, 10);
    unsigned long dump_at = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    kymo_label(&pool, "the pool");
    for (unsigned long number = 1; number <= count; number++) {
        char path[32];
        snprintf(path, sizeof path, "/item/%lu", number);
        KYMO_EMIT(request, number, path, &pool);
        if (number == dump_at)
            kymo_dump();
        if (number % 100 == 0)
            usleep(1000);
    }
    puts("ok");
}
