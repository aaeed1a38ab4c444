/* A program to try zones on. It serves 2,000 requests, and every fiftieth misses its cache. */
#include <kymo.h>

#include <stdlib.h>
#include <unistd.h>

static __attribute__((noinline)) void parse(void)
{
    KYMO_ZONE("parse");
    for (volatile int i = 0; i < 100000;)
        i = i + 1;
}

static __attribute__((noinline)) void fetch(void)
{
    KYMO_ZONE("fetch");
    usleep(8000);
}

int main(int count, char **words)
{
    long request_count = count > 1 ? strtol(words[1], NULL, 10) : 2000;
    for (long i = 1; i <= request_count; i++) {
        KYMO_ZONE("request");
        parse();
        if (i % 50 == 0)
            fetch();
    }
}
