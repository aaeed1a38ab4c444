/* The perf sampler: the kernel interrupts the program and copies its registers and stack, and the
 * recorder unwinds them. It also tells the session of every task and mapping. */
#pragma once

#include "record/session/session.h"

extern const Source perf_sampler_source;
