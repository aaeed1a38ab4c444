/* A time namespace shifts CLOCK_MONOTONIC for the processes in it. */
#pragma once

#include <stdint.h>

/* Returns by how much the caller's clock is ahead of the kernel's own. Async-signal-safe; leaves
 * errno alone. */
int64_t own_time_offset_ns(void);
