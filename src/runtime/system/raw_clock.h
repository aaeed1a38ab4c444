/* Reads a clock past libc, whose call the program may have replaced. */
#pragma once

#include "base/clock.h"
#include "base/system_call.h"

/* Returns 0 if it cannot be read. */
static inline uint64_t raw_clock_ns(clockid_t clock)
{
    struct timespec time = {0};
    system_call(SYS_clock_gettime, clock, &time);
    return timespec_ns(time);
}
