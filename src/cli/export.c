/* kymo export */
#include "cli/core/inputs.h"
#include "cli/core/query_options.h"
#include "cli/core/verb.h"
#include "export/core/exporter.h"
#include "query/recorded_metrics.h"
#include "query/scan/runs.h"
#include "ui/progress_line.h"
#include "util/failure.h"

#include <unistd.h>

static struct {
    const char *format;
    const char *metric;
    GPtrArray *tables;
    const char *output_path;
    QueryOptions query;
} settings;

static const Option options[] = {
    {"to", 0, "FORMAT", "The format to write", parse_text, &settings.format},
    {"metric", 0, "METRIC", "What to add up (default: cpu, or all where the format has room)",
     parse_text, &settings.metric},
    {"table", 0, "TABLE", "For csv, the table to write; for sqlite or parquet, each that is wanted",
     parse_texts, &settings.tables},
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
        return fail_as(error, FAILURE_MISUSE, "%s holds %s; leave out --metric%s", name,
                       exporter->add ? "whole tables, and no one metric" : "no metric",
                       exporter->add ? ", or choose with --table" : "");
    if (settings.tables && !exporter->add && !exporter->writes_rows)
        return fail_as(error, FAILURE_MISUSE, "%s holds no tables; leave out --table", name);
    if (settings.tables && exporter->writes_rows && (settings.tables->len > 1 || settings.metric))
        return fail_as(error, FAILURE_MISUSE, "%s holds one table; give one --table or --metric",
                       name);
    if (exporter->add &&
        (!settings.output_path || (destination_is_stream(settings.output_path) &&
                                   !g_file_test(settings.output_path, G_FILE_TEST_IS_DIR))))
        return fail_as(error, FAILURE_MISUSE,
                       "%s cannot go to standard output, a pipe or a device; try: kymo export --to "
                       "%s -o profiles.%s",
                       name, name, name);
    if (exporter->is_binary && is_to_terminal)
        return fail_as(error, FAILURE_MISUSE,
                       "%s is not text; try: kymo export --to %s -o profile.%s", name, name, name);
    return true;
}

static const Table *find_table(const GPtrArray *recordings, const char *name, GError **error)
{
    for (guint i = 0; i < recordings->len; i++)
        if (recording_find_table(recordings->pdata[i], name))
            return recording_find_table(recordings->pdata[i], name);
    g_autoptr(GPtrArray) known = recording_all_tables(recordings->pdata[0]);
    for (guint i = 0; i < known->len; i++)
        known->pdata[i] = (void *)((const Table *)known->pdata[i])->name;
    fail_unknown(error, "table", name, known);
    return NULL;
}

/* Gives each its full name. */
static bool choose_tables(const Exporter *exporter, Query *query, GError **error)
{
    static Metric each_row;
    const Table *table = NULL;
    for (guint i = 0; i < settings.tables->len; i++) {
        if (!(table = find_table(query->recordings, settings.tables->pdata[i], error)))
            return false;
        settings.tables->pdata[i] = (void *)table->name;
    }
    if (!table || !exporter->writes_rows)
        return true;
    int stack = table_stack_column(table);
    each_row =
        (Metric){table->name, .parts = {{table, stack < 0 ? NULL : table->columns[stack].name}}};
    query->metric = &each_row;
    return query_check_table(query, table, "record it with the same options as the others", error);
}

static bool choose_metric(const Exporter *exporter, Query *query, GError **error)
{
    if (settings.tables)
        return choose_tables(exporter, query, error);
    if (!settings.metric && exporter->metric_use != HOLDS_ONE_METRIC)
        return true;
    const char *name = settings.metric ? settings.metric : default_metric_name(query->recordings);
    query->metric = metric_find_in(query->recordings, name, error);
    return query->metric && query_check(query, error);
}

static bool write_out(const Exporter *exporter, const Query *query, GError **error)
{
    if (exporter->add)
        return exporter->add(query, settings.tables, settings.output_path, error);
    Output *output = open_product(settings.output_path, query->recordings, error);
    return output &&
           output_finish(output, exporter->write(query, output_stream(output), error), error);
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
    /* What a warehouse holds of a file must not depend on which others came with it. */
    if (recordings && !exporter->add)
        runs_join(recordings);
    Query query = {recordings, NULL, filter, settings.query.style};
    bool is_written =
        recordings && choose_metric(exporter, &query, error) && write_out(exporter, &query, error);
    progress_line_clear(&line);
    if (is_written)
        print_query_warnings(&query);
    return 0;
}

const Verb export_verb = {
    .name = "export",
    .summary = "Write a recording in another tool's format",
    .synopsis = "--to FORMAT [OPTION...] [FILE...]",
    .options = options,
    .print_lists = print_lists,
    .examples = "  kymo export --to folded | flamegraph.pl > flame.svg\n"
                "  kymo export build.kymo --to pprof -o build.pb.gz\n"
                "  kymo export --to csv --table io_calls --where 'duration > 1ms'\n"
                "  kymo export *.kymo --to parquet -o fleet\n",
    .run = run,
};
