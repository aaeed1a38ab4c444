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
} settings;

static const Option options[] = {
    {"to", 0, "FORMAT", "The format to write", parse_text, &settings.format},
    {"metric", 0, "METRIC", "What to add up (default: cpu, or all where the format has room)",
     parse_text, &settings.metric},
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

static bool check_settings(const Exporter *exporter, bool is_to_terminal, GError **error)
{
    const char *name = exporter->name;
    if (settings.metric && exporter->metric_use == HOLDS_NO_METRIC)
        return fail_as(error, FAILURE_MISUSE, "%s holds no metric; leave out --metric", name);
    if (exporter->add && (!settings.output_path || g_str_equal(settings.output_path, "-")))
        return fail_as(error, FAILURE_MISUSE,
                       "%s cannot go to standard output; try: kymo export --to %s -o profiles.%s",
                       name, name, name);
    if (exporter->is_binary && is_to_terminal)
        return fail_as(error, FAILURE_MISUSE,
                       "%s is not text; try: kymo export --to %s -o profile.%s", name, name, name);
    return true;
}

static bool choose_metric(const Exporter *exporter, Query *query, GError **error)
{
    if (!settings.metric && exporter->metric_use != HOLDS_ONE_METRIC)
        return true;
    const char *name = settings.metric ? settings.metric : all_metrics[0].name;
    query->metric = metric_find_in(query->recordings, name, error);
    return query->metric && query_check(query, error);
}

static bool write_out(const Exporter *exporter, const Query *query, GError **error)
{
    if (exporter->add)
        return exporter->add(query, settings.output_path, error);
    OutputStream output;
    return output_stream_open(&output, settings.output_path, query->recordings, error) &&
           output_stream_close(&output, exporter->write(query, output.stream, error), error);
}

static int run(const Arguments *arguments, GError **error)
{
    if (!settings.format)
        return fail_as(error, FAILURE_MISUSE,
                       "export needs a format; try: kymo export --to folded");
    const Exporter *exporter = exporter_find(settings.format, error);
    bool is_to_terminal = !settings.output_path && isatty(STDOUT_FILENO);
    if (!exporter || !check_settings(exporter, is_to_terminal, error))
        return 0;
    g_autoptr(Filter) filter = query_options_filter(&settings.query, error);
    if (!filter)
        return 0;
    ProgressLine line = progress_line_new();
    g_autoptr(GPtrArray) recordings =
        open_inputs(arguments, is_to_terminal ? NULL : &line.progress, error);
    Query query = {recordings, NULL, filter, settings.query.style};
    bool is_written =
        recordings && choose_metric(exporter, &query, error) && write_out(exporter, &query, error);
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
