/* The options whose value is a time or a size. */
#pragma once

#include "cli/core/options.h"

/* uint64_t, in ns, from "2", "1.5s", "300ms" or "10m". `least` is in seconds. */
OptionParser parse_duration;

/* uint64_t. */
OptionParser parse_window_size;

/* int. With no value it is 1, which means every byte. */
OptionParser parse_heap_interval;
