/* Tells whether a thread keeps step with the kernel's tick, so that its timer's samples misreport it.
 *
 * Two signs show that. A probe, which is a sample off the tick, is unlike the ticks on either side of it
 * more often than chance allows. Or the ticks repeat with a period of a few ticks, and do not drift. */
#pragma once

#include "stacks/stack_path.h"

typedef struct TickBias TickBias;

/* Free it with g_free. */
TickBias *tick_bias_new(uint64_t tick_ns);

/* Give it the samples in the order of time. */
void tick_bias_add_tick(TickBias *bias, uint64_t time, const StackPath *path);
void tick_bias_add_probe(TickBias *bias, uint64_t time, const StackPath *path);

/* Returns the time from which the ticks are biased, or UINT64_MAX if they do not seem to be. */
uint64_t tick_bias_since(const TickBias *bias);

/* Returns how many probes would be worth taking at once, to settle a suspicion. */
unsigned tick_bias_doubt(const TickBias *bias);
