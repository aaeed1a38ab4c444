/* The process ends without running exit handlers: by SIGKILL (default), or by abort or _exit when given that word as argument.
 * Build: gcc -O2 -g -Wall -Wextra sudden_death.c -o sudden_death     Run: ./sudden_death
 * Answer: early_spin and final_spin each have 40-60% self time under main; last_gasp_leak leaks 100 blocks, 100000 bytes; the recording is readable and tells how the process ended (shell status 137, 134 or 7). */
#include "case.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void *volatile kept;

NOINLINE void early_spin(void)
{
    BURN_MS(250);
}
NOINLINE void final_spin(void)
{
    BURN_MS(250);
}
NOINLINE void last_gasp_leak(void)
{
    for (int i = 0; i < 100; i++)
        kept = malloc(1000);
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "kill";
    struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    early_spin();
    final_spin();
    last_gasp_leak();
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "_exit") == 0)
        _exit(7);
    raise(SIGKILL);
    return 1;
}
