/* Computes for a long time without a wait, and then naps now and then.
 * Build: gcc -O2 -g -Wall -Wextra late_naps.c -o late_naps     Run: ./late_naps
 * Answer: long_nap waits once, for 150 ms, and short_nap ten times, for 30 ms each. It prints how often
 * its parent went to sleep in the last second before those. */
#include "case.h"

#include <string.h>
#include <unistd.h>

static long sleeps_of_parent(void)
{
    static const char key[] = "voluntary_ctxt_switches:";
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", getppid());
    FILE *status = fopen(line, "r");
    CHECK(status);
    while (fgets(line, sizeof line, status) && strncmp(line, key, strlen(key)) != 0)
        continue;
    fclose(status);
    return strtol(line + strlen(key), NULL, 10);
}

NOINLINE void long_nap(void)
{
    usleep(150000);
    NO_TAIL_CALL();
}

NOINLINE void short_nap(void)
{
    usleep(30000);
    NO_TAIL_CALL();
}

int main(void)
{
    BURN_MS(1800);
    long before = sleeps_of_parent();
    BURN_MS(1000);
    printf("%ld\n", sleeps_of_parent() - before);
    long_nap();
    for (int i = 0; i < 10; i++) {
        BURN_MS(40);
        short_nap();
    }
    return 0;
}
