/* kymo report */
#include "analysis/events/zone_lengths.h"
#include "cli/core/inputs.h"
#include "cli/core/query_options.h"
#include "cli/core/verb.h"
#include "query/path/critical_path.h"
#include "query/recorded_metrics.h"
#include "query/scan/runs.h"
#include "ui/progress_line.h"
#include "ui/render.h"
#include "util/failure.h"
#include "views/view_list.h"

enum { UNSET = -1, TEXT_ROWS = 30, MAX_METRICS = 16 };
#define TEXT_MIN_PERCENT 1.0

static const char *const orders[] = {"weight", "name", NULL};

static struct {
    int format;
    int limit;
    int depth;
    double min_percent;
    double gather_percent;
    double faster_percent;
    int order;
    const char *view;
    const char *metrics;
    const char *interval;
    QueryOptions query;
    ViewRequest request;
} settings = {FORMAT_TEXT, UNSET, UNSET, UNSET};

static const Option options[] = {
    {"view", 0, "VIEW", "What to show (default: functions)", parse_text, &settings.view},
    {"metric", 0, "METRIC,...", "What to add up (default: cpu); several stand side by side",
     parse_text, &settings.metrics},
    {"by", 0, "EXPR,...", "Group by these, such as thread, cpu, second or bucket(size)", parse_text,
     &settings.request.by},
    {"format", 0, "FORMAT", "text (the default), csv or json", parse_choice, &settings.format,
     .choices = output_format_names},
    QUERY_OPTIONS(settings.query),
    {"limit", 'n', "ROWS",
     "Show at most ROWS rows, or all for 0 (default: 30 for a list in text, otherwise all)",
     parse_integer, &settings.limit, 0, G_MAXINT},
    {"min-percent", 0, "PCT",
     "Leave out a tree's branches under PCT percent (default: 1 in text, otherwise 0)",
     parse_percent, &settings.min_percent, 0, 100},
    {"sort", 0, "ORDER", "Sort a list or the drill-down by weight (the default) or name",
     parse_choice, &settings.order, .choices = orders},
    {"stretch", 0, NULL, "Scale bars to the largest", parse_flag, &settings.request.stretches_bars},
    {"at", 0, "PATH", "Drill down to IMAGE/UNIT/FILE/FUNCTION/LINE; any of them may be left out",
     parse_text, &settings.request.at},
    {"depth", 0, "LEVELS",
     "Drill down this far, or to the end for 0 (default: 1 in text, otherwise 0)", parse_integer,
     &settings.depth, 0, G_MAXINT},
    {"gather", 0, "PCT",
     "In the drill-down, fold the rows under PCT percent of their parent into one", parse_percent,
     &settings.gather_percent, 0, 100},
    {"all-functions", 0, NULL, "List the functions that were never hit too", parse_flag,
     &settings.request.lists_unhit},
    {"function", 0, "NAME", "The function to list; for a butterfly, repeat it to give a chain",
     parse_texts, &settings.request.functions},
    {"zone", 0, "NAME", "The zone whose slow spans to explain, or whose critical path to follow",
     parse_text, &settings.request.zone},
    {"faster", 0, "PCT", "For what-if, how much less time a function is to take (default: 50)",
     parse_percent, &settings.faster_percent, 1, 100},
    {"interval", 0, "TIME", "The width of a timeline's rows, as in 100ms", parse_text,
     &settings.interval},
    SEARCH_PATH_OPTIONS(settings.request.paths),
    {NULL},
};

static void print_lists(FILE *out)
{
    fputs("\nViews:\n", out);
    for (size_t i = 0; i < view_count; i++)
        print_help_entry(out, all_views[i]->name, all_views[i]->doc);
    print_metric_list(out);
}

/* Returns the view that the options name or imply, or else the default. */
static const View *choose_view(GError **error)
{
    const ViewRequest *request = &settings.request;
    bool is_of_path = !g_strcmp0(settings.metrics, critical_metric.name);
    const View *view = settings.view                  ? view_find(settings.view, error)
                       : settings.faster_percent      ? &what_if_view
                       : request->zone && !is_of_path ? &tail_view
                       : request->at                  ? &drill_view
                       : request->functions           ? &butterfly_view
                       : settings.interval            ? &timeline_view
                       : request->by                  ? &groups_view
                                                      : &functions_view;
    if (!view)
        return NULL;
    const FrameStyle *style = &settings.query.style;
    bool reads_metric = view_reads_metric(view);
    bool has_style = reads_metric || view->options & TAKES_STYLE;
    const struct {
        const char *name;
        bool is_given;
        bool applies;
    } uses[] = {
        {"metric", settings.metrics,
         (reads_metric && (is_of_path || !(view->options & HAS_ONE_METRIC))) ||
             view->options & TAKES_TABLE},
        {"hide-image", style->hidden_images, has_style},
        {"api-image", style->api_images, has_style},
        {"own-code", style->keeps_own_code, has_style},
        {"sort", settings.order, !view->is_tree},
        {"at", request->at, view->options & TAKES_PATH},
        {"depth", settings.depth != UNSET, view->options & TAKES_PATH},
        {"gather", settings.gather_percent > 0, view->options & TAKES_PATH},
        {"all-functions", request->lists_unhit, view->options & TAKES_UNHIT},
        {"function", request->functions, view->options & TAKES_FUNCTION},
        {"zone", request->zone,
         view->options & TAKES_ZONE || (is_of_path && view != &what_if_view)},
        {"faster", settings.faster_percent > 0, view->options & TAKES_FASTER},
        {"interval", settings.interval, view->options & TAKES_INTERVAL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        if (uses[i].is_given && !uses[i].applies) {
            fail_as(error, FAILURE_MISUSE, "--%s does not apply to the %s view", uses[i].name,
                    view->name);
            return NULL;
        }
    }
    return view;
}

static const View *default_view_for(GPtrArray *recordings)
{
    for (size_t i = 0; i < view_count; i++)
        if (all_views[i]->roles & REPLACES_DEFAULT &&
            view_is_called_for(all_views[i], &(Query){recordings}))
            return all_views[i];
    return &functions_view;
}

static bool settle_request(const View *view, GError **error)
{
    ViewRequest *request = &settings.request;
    bool is_text = settings.format == FORMAT_TEXT;
    bool is_list = !view->is_tree && settings.depth == UNSET && !request->lists_unhit;
    request->max_rows = (size_t)(settings.limit != UNSET ? settings.limit
                                 : is_text && is_list    ? TEXT_ROWS
                                                         : 0);
    request->min_share = (settings.min_percent >= 0 ? settings.min_percent
                          : is_text                 ? TEXT_MIN_PERCENT
                                                    : 0) /
                         100;
    request->depth = settings.depth == UNSET ? is_text : settings.depth;
    request->gather_share = settings.gather_percent / 100;
    request->faster_share = settings.faster_percent / 100;
    request->sorts_by_name = settings.order;
    return !settings.interval ||
           (parse_time_span(settings.interval, &request->interval_ns) && request->interval_ns) ||
           fail_as(error, FAILURE_MISUSE, "--interval takes a time such as 100ms, not '%s'",
                   settings.interval);
}

static GPtrArray *find_metrics(const View *view, const GPtrArray *recordings, GError **error)
{
    const char *usual = view_metric_name(view, recordings);
    g_auto(GStrv) names = g_strsplit(settings.metrics ? settings.metrics : usual, ",", MAX_METRICS);
    g_autoptr(GPtrArray) metrics = g_ptr_array_new();
    for (char **name = names; *name; name++) {
        const Metric *metric = metric_find_in(recordings, g_strstrip(*name), error);
        if (!metric)
            return NULL;
        if (!g_ptr_array_find(metrics, metric, NULL))
            g_ptr_array_add(metrics, (void *)metric);
    }
    return g_steal_pointer(&metrics);
}

static bool choose_zone(const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    if (!request->zone || query->metric != &critical_metric)
        return true;
    g_autoptr(GHashTable) zones = zone_lengths_new(&(Query){query->recordings}, request->zone);
    for (guint i = 0; i < query->recordings->len; i++)
        critical_path_choose_zone(query->recordings->pdata[i], request->zone);
    return g_hash_table_size(zones) ||
           zone_fail_unknown(&(Query){query->recordings}, request->zone, error);
}

static int run(const Arguments *arguments, GError **error)
{
    const View *view = choose_view(error);
    g_autoptr(Filter) filter =
        view && settle_request(view, error) ? query_options_filter(&settings.query, error) : NULL;
    if (!filter)
        return 0;
    ProgressLine line = progress_line_new();
    g_autoptr(GPtrArray) recordings = open_inputs(arguments, &line.progress, error);
    if (recordings)
        runs_join(recordings);
    if (recordings && !settings.view && view == &functions_view && !settings.request.lists_unhit)
        view = default_view_for(recordings);
    g_autoptr(GPtrArray) metrics = recordings ? find_metrics(view, recordings, error) : NULL;
    ViewRequest request = settings.request;
    request.query =
        (Query){recordings, metrics ? metrics->pdata[0] : NULL, filter, settings.query.style};
    request.metrics = metrics;
    g_autoptr(Result) result =
        metrics && choose_zone(&request, error) ? view_run(view, &request, error) : NULL;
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
                "  kymo report --at parser.c/next_token --depth 2\n"
                "  kymo report --where 'has(\"parse\") && time > 2s' --by thread\n"
                "  kymo report build.kymo --view threads --format json\n",
    .run = run,
};
