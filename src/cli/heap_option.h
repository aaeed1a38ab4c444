/* The value of --heap. */
#pragma once

#include "cli/options.h"

enum { MAX_HEAP_INTERVAL_BYTES = 1 << 30 };

/* int: a number of bytes, which may end in k or M. With no value it is 1, which means every byte. */
OptionParser parse_heap_interval;
