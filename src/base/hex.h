/* Spells out ids. Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `out` has room for 2 * count + 1 characters, and is returned. */
static inline char *hex_write(char *out, const void *bytes, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++)
        out[i] = "0123456789abcdef"[((const uint8_t *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    out[2 * count] = '\0';
    return out;
}
