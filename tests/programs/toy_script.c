/* Runs two toy functions, "ping" and "pong", whose native stacks are the very same.
 * Build: gcc -O2 -g toy_script.c -L. -ltoy -Wl,-rpath,.     Run: ./toy_script
 * Answer: under "script", ping makes 3 allocations and pong 5. Each looks its own address up once,
 * computes for 60 ms and sleeps for 150 ms. */
#include "case.h"

#include <netdb.h>
#include <unistd.h>

void toy_call(const char *name, void (*body)(void));

static const struct {
    const char *name;
    const char *host;
    int blocks;
} functions[] = {{"ping", "127.0.0.1", 3}, {"pong", "127.0.0.2", 5}};

static volatile int current;

static __attribute__((noinline)) void allocate(void)
{
    void *volatile block = malloc(100);
    free(block);
}

static void work(void)
{
    struct addrinfo *found;
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST};
    CHECK(getaddrinfo(functions[current].host, NULL, &hints, &found) == 0);
    freeaddrinfo(found);
    for (int i = 0; i < functions[current].blocks; i++)
        allocate();
    BURN_MS(60);
    CHECK(usleep(150000) == 0);
}

static void script(void)
{
    for (current = 0; current < 2; current++)
        toy_call(functions[current].name, work);
}

int main(void)
{
    toy_call("script", script);
    puts("ok");
    return 0;
}
