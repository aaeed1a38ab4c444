/* kymo report */
#include "cli/inputs.h"
#include "cli/verb.h"
#include "query/recorded_metrics.h"
#include "ui/progress_line.h"
#include "ui/render.h"
#include "views/view.h"

enum { UNSET = -1, TEXT_ROWS = 30 };
#define TEXT_MIN_PERCENT 1.0

static struct {
    const char *view;
    const char *metric;
    const char *by;
    int format;
    int limit;
    double min_percent;
} settings = {"functions", NULL, NULL, FORMAT_TEXT, UNSET, UNSET};

static const Option options[] = {
    {"view", 0, "VIEW", "What to show (default: functions)", parse_text, &settings.view},
    {"metric", 0, "METRIC", "What to add up (default: cpu)", parse_text, &settings.metric},
    {"by", 0, "EXPR,...", "What to group by", parse_text, &settings.by},
    {"format", 0, "FORMAT", "text (the default), csv or json", parse_choice, &settings.format,
     .choices = output_format_names},
    {"limit", 'n', "ROWS",
     "Show at most ROWS rows, or all for 0 (default: 30 for a list in text, otherwise all)",
     parse_integer, &settings.limit, 0, G_MAXINT},
    {"min-percent", 0, "PCT",
     "Leave out a tree's branches under PCT percent (default: 1 in text, otherwise 0)", parse_real,
     &settings.min_percent, 0, 100},
    {NULL},
};

static void print_lists(FILE *out)
{
    fputs("\nViews:\n", out);
    for (size_t i = 0; i < view_count; i++)
        print_help_entry(out, all_views[i].name, all_views[i].doc);
    print_metric_list(out);
}

static int run(const Arguments *arguments, GError **error)
{
    const View *view = view_find(settings.view, error);
    if (!view)
        return 0;
    if (!settings.metric)
        settings.metric = view->metric ? view->metric : all_metrics[0].name;
    bool is_text = settings.format == FORMAT_TEXT;
    if (settings.limit == UNSET)
        settings.limit = is_text && !view->is_tree ? TEXT_ROWS : 0;
    if (settings.min_percent < 0)
        settings.min_percent = is_text ? TEXT_MIN_PERCENT : 0;

    ProgressLine line = progress_line_new();
    g_autoptr(GPtrArray) recordings = open_inputs(arguments, &line.progress, error);
    const Metric *metric = recordings ? metric_find_in(recordings, settings.metric, error) : NULL;
    ViewRequest request = {
        {recordings, metric}, (size_t)settings.limit, settings.min_percent / 100, settings.by};
    g_autoptr(Result) result = metric ? view_run(view, &request, error) : NULL;
    progress_line_clear(&line);
    if (result)
        render_result(stdout, settings.format, result);
    return 0;
}

const Verb report_verb = {
    .name = "report",
    .summary = "Show where the time went",
    .synopsis = "[OPTION...] [FILE...]",
    .options = options,
    .print_lists = print_lists,
    .examples = "  kymo report\n"
                "  kymo report --view tree --min-percent 5\n"
                "  kymo report build.kymo --view threads --format json\n",
    .run = run,
};
