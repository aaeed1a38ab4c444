/* Welch's t-test on the spread of the runs, and never less than the error of sampling. */
#include "analysis/noise.h"

#include "base/clock.h"
#include "query/scan/run_facts.h"

#include <math.h>

#define SAMPLING_SIGMAS 3.0
#define LONGEST_TICK_NS (10.0 * NS_PER_MS)

typedef struct Moments {
    double cap; /* a longer time was measured, not sampled, and is known to about this much */
    double sum;
    double squares;
} Moments;

static void add_events(void *context, const Events *events)
{
    Moments *moments = context;
    for (size_t i = 0; i < events->count; i++) {
        double weight = (double)events->weight[i];
        moments->sum += weight;
        moments->squares += weight * MIN(weight, moments->cap);
    }
}

static double setting_as_number(Recording *recording, const char *name)
{
    const char *text = name ? recording_setting(recording, name) : NULL;
    return text ? g_ascii_strtod(text, NULL) : 0;
}

Side side_of(const Query *query)
{
    const Metric *metric = query->metric;
    bool is_time = g_str_equal(metric->unit, "ns");
    Moments moments = {0};
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        double rate = setting_as_number(recording, "rate_hz");
        moments.cap =
            is_time ? MAX(LONGEST_TICK_NS, rate > 0 ? NS_PER_SECOND / rate : 0) : INFINITY;
        if (is_time || g_strcmp0(metric->parts[0].weight, "weight") == 0 ||
            setting_as_number(recording, metric->sampled_by) > 0)
            query_visit(query, recording, 0, add_events, &moments);
    }
    return (Side){query->recordings->len, moments.sum > 0 ? moments.squares / moments.sum : 0};
}

/* Student's t that chance exceeds, in either direction, one time in a hundred. */
static double critical_t(double freedom)
{
    static const double table[] = {63.657, 9.925, 5.841, 4.604, 4.032,
                                   3.707,  3.499, 3.355, 3.250, 3.169};
    size_t whole = (size_t)CLAMP(freedom + 1e-9, 1, 1e6);
    if (whole <= G_N_ELEMENTS(table))
        return table[whole - 1];
    /* Fisher's expansion about the normal quantile. */
    const double z = 2.5758;
    double n = (double)whole;
    return z + (pow(z, 3) + z) / (4 * n) + (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * n * n);
}

static double variance_of(RunSums sums, double count)
{
    return count > 1 ? MAX(sums.squares - sums.sum * sums.sum / count, 0) / (count - 1) : 0;
}

static double spread_bound(RunSums old, double old_count, RunSums new, double new_count)
{
    double old_variance = variance_of(old, old_count);
    double new_variance = variance_of(new, new_count);
    if (old_variance + new_variance == 0)
        return 0;
    /* A lone run is taken to vary as much as the runs of the other side. */
    if (old_count == 1 || new_count == 1)
        return critical_t(old_count + new_count - 2) *
               sqrt((old_variance + new_variance) * (1 / old_count + 1 / new_count));
    double old_error = old_variance / old_count;
    double new_error = new_variance / new_count;
    double freedom = pow(old_error + new_error, 2) /
                     (pow(old_error, 2) / (old_count - 1) + pow(new_error, 2) / (new_count - 1));
    return critical_t(freedom) * sqrt(old_error + new_error);
}

double noise_bound(RunSums old, Side old_side, RunSums new, Side new_side)
{
    double old_count = (double)old_side.run_count;
    double new_count = (double)new_side.run_count;
    double sampling_variance = old_side.quantum * old.sum / (old_count * old_count) +
                               new_side.quantum * new.sum / (new_count * new_count);
    return MAX(SAMPLING_SIGMAS * sqrt(sampling_variance),
               spread_bound(old, old_count, new, new_count));
}
