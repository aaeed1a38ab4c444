/* The list of metrics. */
#include "query/metric.h"

#include "format/failure.h"
#include "format/tables_cpu.h"

const Metric all_metrics[] = {
    {"cpu", "CPU time", "ns", "record it again", {{&samples_table, "stack", "weight"}}},
};

const size_t metric_count = G_N_ELEMENTS(all_metrics);

const Metric *metric_find(const char *name, GError **error)
{
    return find_named(all_metrics, metric_count, sizeof *all_metrics, "metric", name, error);
}
