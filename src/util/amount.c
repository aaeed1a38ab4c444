/* Reads a number with a unit. */
#include "util/amount.h"

#include "base/clock.h"

#include <glib.h>
#include <math.h>

const AmountUnit amount_units[] = {
    {"ns", "ns", 1},
    {"us", "ns", NS_PER_US},
    {"µs", "ns", NS_PER_US},
    {"ms", "ns", NS_PER_MS},
    {"s", "ns", NS_PER_SECOND},
    {"m", "ns", 60 * NS_PER_SECOND},
    {"min", "ns", 60 * NS_PER_SECOND},
    {"h", "ns", 3600 * NS_PER_SECOND},
    {"B", "bytes", 1},
    {"KiB", "bytes", 1ULL << 10},
    {"MiB", "bytes", 1ULL << 20},
    {"GiB", "bytes", 1ULL << 30},
    {"k", "bytes", 1ULL << 10},
    {"K", "bytes", 1ULL << 10},
    {"M", "bytes", 1ULL << 20},
    {"G", "bytes", 1ULL << 30},
    {"kB", "bytes", 1000},
    {"KB", "bytes", 1000},
    {"MB", "bytes", 1000000},
    {"GB", "bytes", 1000000000},
    {0},
};

static double amount_of(const char *text, const char *base, const char *bare_unit)
{
    char *name;
    double number = g_ascii_strtod(text, &name);
    for (const AmountUnit *unit = amount_units; name != text && unit->name; unit++)
        if (g_str_equal(unit->base, base) &&
            g_ascii_strcasecmp(unit->name, *name ? name : bare_unit) == 0)
            return number * (double)unit->scale;
    return NAN;
}

double amount_ns(const char *text)
{
    return amount_of(text, "ns", "s");
}

double amount_bytes(const char *text)
{
    return amount_of(text, "bytes", "B");
}
