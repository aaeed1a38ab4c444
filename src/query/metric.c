/* The list of metrics. */
#include "query/metric.h"

#include "format/failure.h"
#include "format/tables_cpu.h"

#define ROWS_METRIC_DECLS
#include "rows/declarations.inc"
#undef ROWS_METRIC_DECLS

const Metric all_metrics[] = {
    {"cpu", "CPU time", "ns", "record it without --no-cpu", {{&samples_table, "stack", "weight"}}},
#define ROWS_METRICS
#include "rows/all.inc"
#undef ROWS_METRICS
};

const size_t metric_count = G_N_ELEMENTS(all_metrics);

const Metric *metric_find(const char *name, GError **error)
{
    return find_named(all_metrics, metric_count, sizeof *all_metrics, "metric", name, error);
}
