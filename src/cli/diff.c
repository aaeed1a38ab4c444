/* kymo diff */
#include "views/runs/diff.h"

#include "cli/core/inputs.h"
#include "cli/core/query_options.h"
#include "cli/core/verb.h"
#include "export/core/exporter.h"
#include "ui/render.h"
#include "ui/screen.h"
#include "util/failure.h"
#include "views/runs/diff_zones.h"

enum { UNSET = -1, TEXT_ROWS = 30, FORMAT_MARKDOWN = FORMAT_JSON + 1, FORMAT_FOLDED };

static const char *const formats[] = {
    [FORMAT_TEXT] = "text",         [FORMAT_CSV] = "csv",       [FORMAT_JSON] = "json",
    [FORMAT_MARKDOWN] = "markdown", [FORMAT_FOLDED] = "folded", NULL};

static struct {
    const char *metric;
    double fail_above;
    int format;
    int limit;
    const char *output_path;
    const char *zone;
    const char *figure;
    QueryOptions query;
} settings = {NULL, UNSET, FORMAT_TEXT, UNSET};

static const Option options[] = {
    {"metric", 0, "METRIC", "What to compare (default: cpu, or the first that both have)",
     parse_text, &settings.metric},
    {"fail-above", 0, "PCT",
     "Exit with 1 if the total, or a function that was not just renamed, grew by more than PCT "
     "percent of the old total and by more than the noise; trouble exits with 2",
     parse_percent, &settings.fail_above, 0, 1e6},
    {"zone", 0, "NAME",
     "Compare the count and percentiles of the zones that NAME or a glob names, in place of a "
     "metric",
     parse_text, &settings.zone},
    {"figure", 0, "FIGURE",
     "With --zone, what --fail-above judges: count, or a percentile (default: p99)", parse_text,
     &settings.figure},
    {"format", 0, "FORMAT",
     "text (the default), csv, json, markdown, or folded stacks with both weights", parse_choice,
     &settings.format, .choices = formats},
    {"limit", 'n', "ROWS",
     "Show at most ROWS rows, or all for 0 (default: 30 in text and Markdown, otherwise all)",
     parse_integer, &settings.limit, 0, G_MAXINT},
    {"output", 'o', "OUT", "Write to OUT (default: standard output)", parse_text,
     &settings.output_path},
    QUERY_OPTIONS(settings.query),
    {NULL},
};

static bool write_report(const DiffRequest *request, const Result *result, FILE *out,
                         GError **error)
{
    if (settings.format == FORMAT_FOLDED) {
        Screen screen = screen_for(stderr);
        screen_warnings(&screen, result->warnings);
        return export_folded_difference(&request->old, &request->new, out, error);
    }
    if (settings.format == FORMAT_MARKDOWN)
        render_markdown(out, result);
    else
        render_result(out, settings.format, result);
    return true;
}

/* A run that was cut short looks fast and adds to the noise, and so would let a regression pass. */
static bool is_whole(const GPtrArray *side, GError **error)
{
    for (guint i = 0; i < side->len; i++) {
        const Recording *recording = side->pdata[i];
        if (!recording->is_complete)
            return fail(error,
                        "%s is incomplete, so the gate cannot judge it; record that run again, or "
                        "leave it out",
                        recording->path);
    }
    return true;
}

static int run(const Arguments *arguments, GError **error)
{
    if (arguments->count != 2)
        return fail_as(error, FAILURE_MISUSE,
                       "diff takes OLD and NEW; give several runs as a.kymo,b.kymo or as a folder");
    if (settings.zone ? settings.metric || settings.format == FORMAT_FOLDED
                      : settings.figure != NULL)
        return fail_as(error, FAILURE_MISUSE,
                       settings.zone ? "--zone goes with neither --metric nor --format folded"
                                     : "--figure needs --zone");
    g_autoptr(Filter) filter = query_options_filter(&settings.query, error);
    g_autoptr(GPtrArray) old = filter ? open_side(arguments->operands[0], NULL, error) : NULL;
    g_autoptr(GPtrArray) new = old ? open_side(arguments->operands[1], NULL, error) : NULL;
    if (!new || (settings.fail_above != UNSET && !(is_whole(old, error) && is_whole(new, error))))
        return 0;
    const Metric *metric = diff_metric(old, new, settings.metric, error);
    if (!metric)
        return 0;
    if (settings.limit == UNSET)
        settings.limit =
            settings.format == FORMAT_TEXT || settings.format == FORMAT_MARKDOWN ? TEXT_ROWS : 0;
    DiffRequest request = {{old, metric, filter, settings.query.style},
                           {new, metric, filter, settings.query.style},
                           (size_t)settings.limit,
                           settings.fail_above / 100};
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_extend(inputs, old, NULL, NULL);
    g_ptr_array_extend(inputs, new, NULL, NULL);
    Output *output = open_product(settings.output_path, inputs, error);
    if (!output)
        return 0;
    g_autofree char *failure = NULL;
    g_autoptr(Result) result =
        settings.zone ? diff_zones_build(&request, settings.zone, settings.figure, &failure, error)
                      : diff_build(&request, &failure, error);
    if (result && failure && settings.format == FORMAT_MARKDOWN)
        result_add_note(result, "%s", failure);
    bool is_written = result && write_report(&request, result, output_stream(output), error);
    if (!output_finish(output, is_written, error) || !failure)
        return 0;
    fail(error, "%s", failure);
    return STATUS_FAILURE;
}

const Verb diff_verb = {
    .name = "diff",
    .summary = "Show what got slower, and fail if it is too much",
    .synopsis = "[OPTION...] OLD NEW",
    .options = options,
    .print_lists = print_metric_list,
    .examples = "  kymo diff profile.kymo.old profile.kymo\n"
                "  kymo diff runs-before/ runs-after/ --fail-above 10 --format markdown\n"
                "  kymo diff a1.kymo,a2.kymo b1.kymo,b2.kymo --metric alloc_bytes\n"
                "  kymo diff before/ after/ --zone serve --figure p99 --fail-above 20\n",
    .trouble_status = STATUS_MISUSE,
    .run = run,
};
