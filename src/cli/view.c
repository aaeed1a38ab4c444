/* kymo view */
#include "cli/core/inputs.h"
#include "cli/core/query_options.h"
#include "cli/core/verb.h"
#include "page/page.h"
#include "query/recorded_metrics.h"
#include "query/scan/runs.h"
#include "ui/progress_line.h"
#include "ui/screen.h"
#include "util/failure.h"
#include "views/core/units.h"

#include <sys/stat.h>
#include <unistd.h>

static struct {
    const char *output_path;
    const char *metric;
    bool stays_closed;
    QueryOptions query;
    PageRequest request;
} settings;

static const Option options[] = {
    {"output", 'o', "OUT", "Write to OUT (default: the first FILE, with .html for .kymo)",
     parse_text, &settings.output_path},
    {"metric", 0, "METRIC", "The metric to open with (default: the first that has data)",
     parse_text, &settings.metric},
    {"no-open", 0, NULL, "Do not open the page, although there is a desktop", parse_flag,
     &settings.stays_closed},
    {"no-code", 0, NULL, "Leave source text and instructions out of the page", parse_flag,
     &settings.request.omits_code},
    QUERY_OPTIONS(settings.query),
    SEARCH_PATH_OPTIONS(settings.request.paths),
    {NULL},
};

static char *default_output(const Arguments *arguments)
{
    g_autofree char *stem = g_strdup(arguments->count ? arguments->operands[0] : DEFAULT_RECORDING);
    if (g_str_has_suffix(stem, RECORDING_SUFFIX))
        *strrchr(stem, '.') = '\0';
    return g_strconcat(stem, ".html", NULL);
}

static void add_word(GString *words, const char *option, const char *word)
{
    g_autofree char *quoted = word ? g_shell_quote(word) : NULL;
    if (word)
        g_string_append_printf(words, "%s %s", option,
                               g_regex_match_simple("^[\\w./,:=+-]+$", word, 0, 0) ? word : quoted);
}

/* The page adds --time and --thread of its own, so those that were given here become conditions. */
static char *report_arguments(const Arguments *arguments, const Query *query)
{
    GString *words = g_string_new(NULL);
    const FrameStyle *style = &query->style;
    for (int i = 0; i < arguments->count; i++)
        add_word(words, "", arguments->operands[i]);
    for (guint i = 0; i < query->filter->formulas->len; i++)
        add_word(words, " --where", ((const Formula *)query->filter->formulas->pdata[i])->text);
    for (guint i = 0; style->hidden_images && i < style->hidden_images->len; i++)
        add_word(words, " --hide-image", style->hidden_images->pdata[i]);
    for (guint i = 0; style->api_images && i < style->api_images->len; i++)
        add_word(words, " --api-image", style->api_images->pdata[i]);
    add_word(words, "", style->hides_inlined ? "--no-inline" : NULL);
    add_word(words, "", style->shows_mangled ? "--mangled" : NULL);
    return g_string_free(words, false);
}

static bool write_page(const Arguments *arguments, Query query, const char *path, GError **error)
{
    if (settings.metric) {
        query.metric = metric_find_in(query.recordings, settings.metric, error);
        if (!query.metric || !query_check(&query, error))
            return false;
    }
    g_autofree char *words = report_arguments(arguments, &query);
    PageRequest request = settings.request;
    request.query = query;
    request.arguments = words;
    Output *output = open_product(path, query.recordings, error);
    return output &&
           output_finish(output, page_write(&request, output_stream(output), error), error);
}

static bool has_desktop(void)
{
    const char *x11 = g_getenv("DISPLAY");
    const char *wayland = g_getenv("WAYLAND_DISPLAY");
    return (x11 && *x11) || (wayland && *wayland);
}

static void announce(const Screen *screen, const char *path)
{
    struct stat status;
    if (destination_is_stream(path) || stat(path, &status) != 0)
        return;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    /* A browser would hold the streams open, and with them any pipe that kymo writes to. */
    bool is_opened =
        !settings.stays_closed && has_desktop() &&
        g_spawn_async(NULL, (char *[]){"xdg-open", absolute, NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, NULL, NULL);
    g_autofree char *text = g_strdup_printf("wrote %s (%s); %s", path,
                                            format_amount((double)status.st_size, "bytes").text,
                                            is_opened ? "opening it" : "open it in a browser");
    screen_paragraph(screen, STYLE_BOLD, "kymo: ", text);
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Filter) filter = query_options_filter(&settings.query, error);
    if (!filter)
        return 0;
    g_autofree char *path =
        settings.output_path ? g_strdup(settings.output_path) : default_output(arguments);
    ProgressLine line = progress_line_new();
    g_autoptr(GPtrArray) recordings = open_inputs(arguments, &line.progress, error);
    if (recordings)
        runs_join(recordings);
    Query query = {recordings, NULL, filter, settings.query.style};
    bool is_written = recordings && write_page(arguments, query, path, error);
    progress_line_clear(&line);
    if (is_written) {
        print_query_warnings(&query);
        Screen screen = screen_for(stderr);
        announce(&screen, path);
    }
    return 0;
}

const Verb view_verb = {
    .name = "view",
    .summary = "Write a web page that shows a recording, and open it",
    .synopsis = "[OPTION...] [FILE...]",
    .options = options,
    .print_lists = print_metric_list,
    .examples = "  kymo view\n"
                "  kymo view build.kymo --hide-image libc --no-code -o bug-report.html\n"
                "  kymo view profile.kymo.old profile.kymo -o change.html\n",
    .run = run,
};
