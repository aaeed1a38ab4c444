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
#include "util/units.h"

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

/* What the operands name. */
typedef struct PageInputs {
    GPtrArray *recordings;
    GArray *operands; /* of PageOperand */
    GStringChunk *text;
    GString *files;
    bool compares;
} PageInputs;

static void page_inputs_clear(PageInputs *inputs)
{
    g_ptr_array_unref(inputs->recordings);
    g_array_unref(inputs->operands);
    g_string_chunk_free(inputs->text);
    g_string_free(inputs->files, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageInputs, page_inputs_clear)

static char *default_output(const Arguments *arguments)
{
    g_autofree char *stem = g_strdup(arguments->count ? arguments->operands[0] : DEFAULT_RECORDING);
    if (!g_file_test(stem, G_FILE_TEST_EXISTS))
        stem[strcspn(stem, ",")] = '\0';
    for (size_t end = strlen(stem); end > 1 && stem[end - 1] == '/';)
        stem[--end] = '\0';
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

/* The page adds a --thread of its own, so one that was given here becomes a condition. */
static char *report_options(const Query *query)
{
    GString *words = g_string_new(NULL);
    const FrameStyle *style = &query->style;
    for (guint i = 0; i < query->filter->formulas->len; i++)
        add_word(words, " --where", ((const Formula *)query->filter->formulas->pdata[i])->text);
    for (guint i = 0; style->hidden_images && i < style->hidden_images->len; i++)
        add_word(words, " --hide-image", style->hidden_images->pdata[i]);
    for (guint i = 0; style->api_images && i < style->api_images->len; i++)
        add_word(words, " --api-image", style->api_images->pdata[i]);
    add_word(words, "", style->keeps_own_code ? "--own-code" : NULL);
    add_word(words, "", style->hides_inlined ? "--no-inline" : NULL);
    add_word(words, "", style->shows_mangled ? "--mangled" : NULL);
    return g_string_free(words, false);
}

/* The files of one run and the ranks of one job belong together. */
static bool are_parts_of_one(const GPtrArray *recordings)
{
    bool is_one_run = true;
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < recordings->len; i++) {
        is_one_run &= !i || recordings_share_run(recordings->pdata[0], recordings->pdata[i]);
        g_hash_table_add(ranks, GINT_TO_POINTER(recording_rank(recordings->pdata[i])));
    }
    return is_one_run ||
           (recordings_are_ranks(recordings) && g_hash_table_size(ranks) == recordings->len);
}

static bool add_side(PageInputs *inputs, const char *name, Progress *progress, GError **error)
{
    g_autoptr(GPtrArray) paths = side_files(name, error);
    GPtrArray *recordings = paths ? open_side(name, progress, error) : NULL;
    if (!recordings)
        return false;
    runs_join(recordings);
    g_autoptr(GString) word = g_string_new(NULL);
    g_autoptr(GString) files = g_string_new(NULL);
    add_word(word, "", name);
    for (guint i = 0; i < paths->len; i++)
        add_word(files, "", paths->pdata[i]);
    PageOperand operand = {name, g_string_chunk_insert(inputs->text, word->str),
                           g_string_chunk_insert(inputs->text, files->str), inputs->recordings->len,
                           recordings->len};
    g_array_append_val(inputs->operands, operand);
    g_ptr_array_extend_and_steal(inputs->recordings, recordings);
    return true;
}

static bool open_all(PageInputs *inputs, const Arguments *arguments, Progress *progress,
                     GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < arguments->count; i++) {
        GPtrArray *more = side_files(arguments->operands[i], error);
        if (!more)
            return false;
        g_ptr_array_extend_and_steal(paths, more);
    }
    GPtrArray *recordings =
        open_inputs(&(Arguments){(char **)paths->pdata, (int)paths->len}, progress, error);
    if (!recordings)
        return false;
    for (guint i = 0; i < paths->len; i++)
        add_word(inputs->files, "", paths->pdata[i]);
    inputs->compares = arguments->count == 2 && !are_parts_of_one(recordings);
    if (inputs->compares) {
        g_ptr_array_unref(recordings);
        return add_side(inputs, arguments->operands[0], progress, error) &&
               add_side(inputs, arguments->operands[1], progress, error);
    }
    runs_join(recordings);
    for (guint i = 0; i < recordings->len; i++)
        g_array_append_vals(
            inputs->operands,
            &(PageOperand){((Recording *)recordings->pdata[i])->origin, .first = i, .count = 1}, 1);
    g_ptr_array_extend_and_steal(inputs->recordings, recordings);
    return true;
}

static bool write_page(const PageInputs *inputs, Query query, const char *path, GError **error)
{
    if (settings.metric) {
        query.metric = metric_find_in(query.recordings, settings.metric, error);
        if (!query.metric || !query_check(&query, error))
            return false;
    }
    g_autofree char *words = report_options(&query);
    PageRequest request = settings.request;
    request.query = query;
    request.operands = inputs->operands;
    request.compares = inputs->compares;
    request.files = inputs->files->str;
    request.options = words;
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
    g_auto(PageInputs) inputs = {g_ptr_array_new_with_free_func((GDestroyNotify)recording_close),
                                 g_array_new(false, false, sizeof(PageOperand)),
                                 g_string_chunk_new(256), g_string_new(NULL)};
    Query query = {inputs.recordings, NULL, filter, settings.query.style};
    bool is_written = open_all(&inputs, arguments, &line.progress, error) &&
                      write_page(&inputs, query, path, error);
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
    .synopsis = "[OPTION...] [FILE... | OLD NEW]",
    .options = options,
    .print_lists = print_metric_list,
    .examples = "  kymo view\n"
                "  kymo view build.kymo --hide-image libc --no-code -o bug-report.html\n"
                "  kymo view profile.kymo.old profile.kymo -o change.html\n",
    .run = run,
};
