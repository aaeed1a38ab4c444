/* The list of export formats. */
#include "export/core/exporter.h"

#include "export/lcov.h"
#include "util/failure.h"

const Exporter all_exporters[] = {
    {"folded", "a line for each stack, as flame graph tools read", export_folded},
    {"svg", "a flame graph, as a picture", export_svg},
    {"pprof", "all metrics, with lines and labels, for go tool pprof", export_pprof,
     HOLDS_ALL_METRICS, .is_binary = true},
    {"chrome", "trace events for Perfetto: samples, zones, waits, I/O and counters", export_chrome,
     HOLDS_ALL_METRICS},
    {"firefox", "samples and markers, for the Firefox Profiler", export_firefox},
    {"speedscope", "each thread's stacks in order of time, for speedscope", export_speedscope},
    {"callgrind", "all metrics by line and call, for KCachegrind", export_callgrind,
     HOLDS_ALL_METRICS},
    {"lcov", "coverage by function, line and branch, from kymo cc --count", export_lcov,
     HOLDS_NO_METRIC},
    {"csv", "the rows of one table", export_csv, .writes_rows = true},
    {"sqlite", "every table, added to a database", NULL, HOLDS_NO_METRIC, .add = export_sqlite},
    {"parquet", "every table, added to a dataset by date and host", NULL, HOLDS_NO_METRIC,
     .add = export_parquet},
};

const size_t exporter_count = G_N_ELEMENTS(all_exporters);

const Exporter *exporter_find(const char *name, GError **error)
{
    return find_named(all_exporters, exporter_count, sizeof *all_exporters, "export format", name,
                      error);
}
