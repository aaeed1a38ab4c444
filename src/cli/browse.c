/* kymo browse */
#include "ui/browse/browse.h"

#include "cli/core/inputs.h"
#include "cli/core/query_options.h"
#include "cli/core/verb.h"
#include "query/recorded_metrics.h"
#include "query/scan/runs.h"
#include "tables/cpu.h"
#include "ui/progress_line.h"
#include "util/failure.h"

#include <unistd.h>

static struct {
    const char *metric;
    QueryOptions query;
    SearchPaths paths;
} settings;

static ProgressLine line;

static const Option options[] = {
    {"metric", 0, "METRIC", "What to add up at first (default: cpu)", parse_text, &settings.metric},
    QUERY_OPTIONS(settings.query),
    SEARCH_PATH_OPTIONS(settings.paths),
    {NULL},
};

static bool save(const char *path, OutputFormat format, const Result *result,
                 const GPtrArray *recordings, GError **error)
{
    Output *output = open_product(path, recordings, error);
    if (!output)
        return false;
    if (isatty(output_fd(output)))
        return output_finish(output, fail(error, "%s is the screen; name a file", path), error);
    render_result(output_stream(output), format, result);
    return output_finish(output, true, error);
}

static void end_progress(const GPtrArray *recordings)
{
    progress_line_clear(&line);
    for (guint i = 0; i < recordings->len; i++)
        ((Recording *)recordings->pdata[i])->progress = NULL;
}

/* A recording that was made with --no-cpu still has something to show. */
static const Metric *first_metric(const GPtrArray *recordings, GError **error)
{
    if (settings.metric)
        return metric_find_in(recordings, settings.metric, error);
    const GPtrArray *metrics = recording_metrics(recordings->pdata[0]);
    return metrics->len ? metrics->pdata[0] : &cpu_metric;
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Filter) filter = query_options_filter(&settings.query, error);
    if (!filter || !browse_check(error))
        return 0;
    line = progress_line_new();
    g_autoptr(GPtrArray) recordings = open_inputs(arguments, &line.progress, error);
    const Metric *metric = recordings ? first_metric(recordings, error) : NULL;
    progress_line_clear(&line);
    if (!metric)
        return 0;
    runs_join(recordings);
    Query query = {recordings, metric, filter, settings.query.style};
    browse(&(BrowseRequest){{query, .paths = settings.paths}, save, end_progress}, error);
    return 0;
}

const Verb browse_verb = {
    .name = "browse",
    .summary = "Explore recordings in the terminal",
    .synopsis = "[OPTION...] [FILE...]",
    .options = options,
    .print_lists = print_metric_list,
    .examples = "  kymo browse\n"
                "  kymo browse --metric alloc_bytes --thread worker\n"
                "  ssh -t server kymo browse /var/lib/kymo/api.*.kymo\n",
    .run = run,
};
