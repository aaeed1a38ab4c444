/* Writes variable-length integers (LEB128); cursor.h reads them. Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10 };

/* Returns the number of bytes written. */
static inline size_t varint_put(uint8_t *out, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (uint8_t)(value | 0x80);
    out[size++] = (uint8_t)value;
    return size;
}

/* Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ..., so that small differences stay small. */
static inline uint64_t zigzag_encode(uint64_t value)
{
    return (value << 1) ^ (0 - (value >> 63));
}

static inline uint64_t zigzag_decode(uint64_t value)
{
    return (value >> 1) ^ (0 - (value & 1));
}
