/* kymo export */
#include "cli/inputs.h"
#include "cli/output_stream.h"
#include "cli/query_options.h"
#include "cli/verb.h"
#include "export/exporter.h"
#include "format/failure.h"
#include "query/recorded_metrics.h"
#include "ui/progress_line.h"
#include "ui/screen.h"

#include <unistd.h>

static struct {
    const char *format;
    const char *metric;
    const char *output_path;
    QueryOptions query;
} settings = {.metric = "cpu"};

static const Option options[] = {
    {"to", 0, "FORMAT", "The format to write", parse_text, &settings.format},
    {"metric", 0, "METRIC", "What to add up (default: cpu)", parse_text, &settings.metric},
    {"output", 'o', "OUT", "Write to OUT (default: standard output)", parse_text,
     &settings.output_path},
    QUERY_OPTIONS(settings.query),
    {NULL},
};

static void print_lists(FILE *out)
{
    fputs("\nFormats:\n", out);
    for (size_t i = 0; i < exporter_count; i++)
        print_help_entry(out, all_exporters[i].name, all_exporters[i].doc);
    print_metric_list(out);
}

static int run(const Arguments *arguments, GError **error)
{
    if (!settings.format)
        return fail_as(error, FAILURE_MISUSE,
                       "export needs a format; try: kymo export --to folded");
    const Exporter *exporter = exporter_find(settings.format, error);
    g_autoptr(Filter) filter = exporter ? query_options_filter(&settings.query, error) : NULL;
    if (!filter)
        return 0;
    ProgressLine line = progress_line_new();
    bool shares_terminal = !settings.output_path && isatty(STDOUT_FILENO);
    g_autoptr(GPtrArray) recordings =
        open_inputs(arguments, shares_terminal ? NULL : &line.progress, error);
    const Metric *metric = recordings ? metric_find_in(recordings, settings.metric, error) : NULL;
    Query query = {recordings, metric, filter, settings.query.style};
    OutputStream output;
    bool is_written =
        metric && query_check(&query, error) &&
        output_stream_open(&output, settings.output_path, recordings, error) &&
        output_stream_close(&output, exporter->write(&query, output.stream, error), error);
    progress_line_clear(&line);
    if (is_written) {
        g_autoptr(GPtrArray) warnings = query_warnings(&query);
        Screen screen = screen_for(stderr);
        screen_warnings(&screen, warnings);
    }
    return 0;
}

const Verb export_verb = {
    .name = "export",
    .summary = "Write a recording in another tool's format",
    .synopsis = "--to FORMAT [OPTION...] [FILE...]",
    .options = options,
    .print_lists = print_lists,
    .examples = "  kymo export --to folded | flamegraph.pl > flame.svg\n"
                "  kymo export build.kymo --to folded -o build.folded\n",
    .run = run,
};
