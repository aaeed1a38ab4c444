/* Time is spent in signal handlers, one on the normal stack and one on a sigaltstack, so unwinding must cross signal frames.
 * Build: gcc -O2 -g -Wall -Wextra signal_frames.c -o signal_frames     Run: ./signal_frames
 * Answer: samestack_spin and altstack_spin each have 40-60% self time; their stacks are main > raise_plain > ... > plain_handler and main > raise_alt > ... > alt_handler. */
#include "case.h"

#include <signal.h>

NOINLINE void samestack_spin(void)
{
    BURN_MS(300);
}
NOINLINE void altstack_spin(void)
{
    BURN_MS(300);
}
NOINLINE void plain_handler(int sig)
{
    (void)sig;
    samestack_spin();
    NO_TAIL_CALL();
}
NOINLINE void alt_handler(int sig)
{
    (void)sig;
    altstack_spin();
    NO_TAIL_CALL();
}
NOINLINE void raise_plain(void)
{
    CHECK(raise(SIGUSR1) == 0);
}
NOINLINE void raise_alt(void)
{
    CHECK(raise(SIGUSR2) == 0);
}

int main(void)
{
    static char room[128 << 10];
    stack_t ss = {.ss_sp = room, .ss_size = sizeof room};
    struct sigaction plain = {.sa_handler = plain_handler};
    struct sigaction alt = {.sa_handler = alt_handler, .sa_flags = SA_ONSTACK};
    CHECK(sigaltstack(&ss, NULL) == 0);
    CHECK(sigaction(SIGUSR1, &plain, NULL) == 0 && sigaction(SIGUSR2, &alt, NULL) == 0);
    raise_plain();
    raise_alt();
    puts("ok");
    return 0;
}
