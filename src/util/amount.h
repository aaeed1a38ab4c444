/* The units of times and sizes, which options, variables and filters all take. */
#pragma once

#include <stdint.h>

typedef struct AmountUnit {
    const char *name;
    const char *base; /* "ns" or "bytes" */
    uint64_t scale;
} AmountUnit;

/* It ends with one that has no name. */
extern const AmountUnit amount_units[];

/* These take a number and a unit in any letter case, and return NaN for any other text. */
double amount_ns(const char *text); /* a bare number is of seconds */
double amount_bytes(const char *text);
