/* Decimal numbers, where printf and strtol are unsafe or would tie the code to a newer C library. */
#pragma once

#include <stdint.h>

enum { MAX_DECIMAL_DIGITS = 20 };

/* Writes the digits and a NUL, and returns where the NUL is. */
static inline char *put_decimal(char *out, uint64_t value)
{
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        out++;
    char *end = out + 1;
    *end = '\0';
    do
        *out-- = (char)('0' + value % 10);
    while (value /= 10);
    return end;
}

/* Reads the digits at the start of a text. */
static inline uint64_t decimal_at(const char *text)
{
    uint64_t value = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        value = 10 * value + (uint64_t)(*text - '0');
    return value;
}
