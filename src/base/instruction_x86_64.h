/* What a sampler must know of x86-64's instructions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A fault sets this flag. So does an interrupt in the middle of an instruction that repeats. */
enum { FLAG_RESUME = 1 << 16 };

/* Whether an instruction that starts with this byte may be one that repeats, as `rep movsb` does. */
static inline bool may_begin_repeat(uint8_t first)
{
    enum { REPEAT = 0xf3, REPEAT_UNLESS_EQUAL = 0xf2 };
    return first == REPEAT || first == REPEAT_UNLESS_EQUAL;
}
