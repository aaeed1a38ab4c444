/* Chooses the time between samples so that no loop falls into step with them. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Returns a random period that is 4 to 7.5% shorter than `nominal_ns`. Samples at that period spread evenly over the
 * round of any loop that follows the clock at a usual rate. A loop at another rate keeps step only by
 * a small chance, which is new with each call. */
uint64_t sampling_period_near(uint64_t nominal_ns, GRand *random);
