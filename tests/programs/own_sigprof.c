/* The program has its own SIGPROF handler and ITIMER_PROF timer, and counts the ticks.
 * Build: gcc -O2 -g -Wall -Wextra own_sigprof.c -o own_sigprof     Run: ./own_sigprof
 * Answer: the program still prints ok (it got its own 30 or so ticks and no others); ticking_spin and quiet_spin each have 40-60% self time; main is above both. */
#include "case.h"

#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks;

static void on_tick(int sig)
{
    (void)sig;
    ticks++;
}

NOINLINE void ticking_spin(void)
{
    BURN_MS(300);
}
NOINLINE void quiet_spin(void)
{
    BURN_MS(300);
}

int main(void)
{
    struct sigaction sa = {.sa_handler = on_tick, .sa_flags = SA_RESTART};
    struct itimerval on = {{0, 10000}, {0, 10000}}, off = {{0, 0}, {0, 0}};
    CHECK(sigaction(SIGPROF, &sa, NULL) == 0);
    CHECK(setitimer(ITIMER_PROF, &on, NULL) == 0);
    ticking_spin();
    CHECK(setitimer(ITIMER_PROF, &off, NULL) == 0);
    signal(SIGPROF, SIG_DFL); /* from here a stray SIGPROF ends the process */
    quiet_spin();
    CHECK(ticks >= 10 && ticks <= 60);
    puts("ok");
    return 0;
}
