/* Picks percentiles by nearest rank. */
#include "analysis/percentiles.h"

#include "base/search.h"

static uint64_t percentile(const GArray *sorted, uint64_t percent)
{
    uint64_t rank = (percent * sorted->len + 99) / 100;
    return g_array_index(sorted, uint64_t, MAX(rank, 1) - 1);
}

Percentiles percentiles_of(GArray *durations)
{
    g_array_sort(durations, compare_leading_key);
    return (Percentiles){percentile(durations, 0), percentile(durations, 50),
                         percentile(durations, 90), percentile(durations, 99),
                         percentile(durations, 100)};
}
