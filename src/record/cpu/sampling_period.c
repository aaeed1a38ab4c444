/* Draws some periods, and keeps the one that is furthest from a simple ratio to each usual round. */
#include "record/cpu/sampling_period.h"

#include <math.h>

enum { CANDIDATES = 32, HARMONICS = 16 };
/* A thread's CPU time in one round of a loop that sleeps is often near a round number, give or take
 * its time to wake. So the period keeps further than that from the nominal one. */
#define LEAST_SHARE 0.925
#define MOST_SHARE 0.96

/* Timers in whole milliseconds, screens, and blocks of 256 samples of sound. */
static const double rounds_ns[] = {0.5e6,    1e6,      2e6,  4e6,           5e6,
                                   8e6,      10e6,     16e6, 20e6,          1e9 / 120,
                                   1e9 / 60, 1e9 / 30, 40e6, 256e9 / 48000, 256e9 / 44100};

/* A round's part of 1/h gets its share once the samples have drifted through it, at `drift` a sample.
 * Rounds that are many periods long need no drift. */
static double slowest_drift(double period_ns)
{
    double slowest = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(rounds_ns); i++) {
        for (int h = 1; h <= HARMONICS; h++) {
            double turns = h * period_ns / rounds_ns[i];
            if (turns > 0.5)
                slowest = fmin(slowest, h * fabs(turns - round(turns)));
        }
    }
    return slowest;
}

uint64_t sampling_period_near(uint64_t nominal_ns, GRand *random)
{
    double best_ns = 0;
    double best_drift = -1;
    for (int i = 0; i < CANDIDATES; i++) {
        double period_ns =
            (double)nominal_ns * g_rand_double_range(random, LEAST_SHARE, MOST_SHARE);
        double drift = slowest_drift(period_ns);
        best_ns = drift > best_drift ? period_ns : best_ns;
        best_drift = fmax(drift, best_drift);
    }
    return (uint64_t)best_ns;
}
