/* Three phases, each of 100 ms of work and a 100 ms nap. It sends SIGNAL to its parent between
 * them, and pauses for long enough to let that take effect.
 * Build: gcc -O2 -g phases.c     Run: ./phases SIGNAL
 * Answer: first_phase, second_phase and third_phase take the same time. */
#include "case.h"

#include <signal.h>
#include <unistd.h>

#define PHASE(name)                 \
    NOINLINE static void name(void) \
    {                               \
        BURN_MS(100);               \
        CHECK(usleep(100000) == 0); \
    }

PHASE(first_phase)
PHASE(second_phase)
PHASE(third_phase)

NOINLINE static void toggle(int number)
{
    usleep(30000);
    CHECK(kill(getppid(), number) == 0);
    usleep(120000);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    first_phase();
    toggle(atoi(argv[1]));
    second_phase();
    toggle(atoi(argv[1]));
    third_phase();
    puts("ok");
}
