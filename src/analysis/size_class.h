/* The bins of a histogram of sizes. Class N holds the sizes of up to 2^N bytes. */
#pragma once

#include <stdint.h>

enum { SIZE_CLASSES = 65 };

static inline int size_class_of(uint64_t bytes)
{
    return bytes > 1 ? 64 - __builtin_clzll(bytes - 1) : 0;
}
