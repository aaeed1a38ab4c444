/* Checks times and sizes against their ranges. */
#include "cli/core/amount_options.h"

#include "base/clock.h"
#include "util/amount.h"
#include "util/failure.h"

#define MAX_SPAN_SECONDS (365 * 24 * 3600.0)

bool parse_duration(const Option *option, const char *text, GError **error)
{
    double ns = amount_ns(text);
    if (!(ns / NS_PER_SECOND >= option->least && ns / NS_PER_SECOND <= MAX_SPAN_SECONDS))
        return fail_as(error, FAILURE_MISUSE,
                       "--%s takes a time from %gms to a year, such as 2s, 300ms or 10m, not '%s'",
                       option->name, option->least * 1e3, text);
    *(uint64_t *)option->target = (uint64_t)(ns + 0.5);
    return true;
}

bool parse_window_size(const Option *option, const char *text, GError **error)
{
    double bytes = amount_bytes(text);
    if (!(bytes >= 1 << 20 && bytes <= 1ULL << 40))
        return fail_as(error, FAILURE_MISUSE,
                       "--%s takes a size from 1M to 1024G, such as 64M, not '%s'", option->name,
                       text);
    *(uint64_t *)option->target = (uint64_t)bytes;
    return true;
}

bool parse_heap_interval(const Option *option, const char *text, GError **error)
{
    double bytes = text ? amount_bytes(text) : 1;
    if (!(bytes >= 1 && bytes <= 1 << 30))
        return fail_as(error, FAILURE_MISUSE,
                       "--%s takes a number of bytes from 1 to 1024M, such as 512k, not '%s'",
                       option->name, text);
    *(int *)option->target = (int)bytes;
    return true;
}
