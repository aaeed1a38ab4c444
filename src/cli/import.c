/* kymo import */
#include "cli/inputs.h"
#include "cli/record_series.h"
#include "cli/verb.h"
#include "format/failure.h"
#include "import/importer.h"
#include "query/query.h"
#include "record/output.h"
#include "ui/progress_line.h"
#include "ui/screen.h"

#include <sys/stat.h>

static const char *output_path = DEFAULT_RECORDING;
static ImportOptions settings;

static const Option options[] = {
    {"output", 'o', "FILE", "Write to FILE (default: " DEFAULT_RECORDING ")", parse_text,
     &output_path},
    {"root", 0, "FOLDER", "Look for binaries under FOLDER, at the paths that they had", parse_text,
     &settings.root},
    {"host", 0, "NAME", "The machine that it is from (default: the one that it names)", parse_text,
     &settings.host},
    {"tag", 0, "KEY=VALUE", "Label the recording; may be repeated", parse_tag, &settings.tags},
    {"metric", 0, "NAME", "What the numbers of folded stacks are (default: cpu, in nanoseconds)",
     parse_text, &settings.metric},
    {"rate", 0, "HZ", "The numbers of folded stacks count samples of CPU time, taken at this rate",
     parse_integer, &settings.rate_hz, 1, 1e9},
    {NULL},
};

static bool is_same_file(const char *left_path, const char *right_path)
{
    struct stat left;
    struct stat right;
    return stat(left_path, &left) == 0 && stat(right_path, &right) == 0 &&
           left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

static bool check_settings(const Arguments *arguments, GError **error)
{
    if (arguments->count != 1)
        return fail_as(error, FAILURE_MISUSE,
                       "import takes one file; try: kymo import perf.data -o profile.kymo");
    if (g_str_equal(output_path, "-") || is_same_file(arguments->operands[0], output_path))
        return fail_as(error, FAILURE_MISUSE,
                       "the recording needs a file of its own; choose another with -o");
    if (settings.metric && settings.rate_hz)
        return fail_as(error, FAILURE_MISUSE, "--rate makes the metric cpu; leave out --metric");
    if (settings.root && !g_file_test(settings.root, G_FILE_TEST_IS_DIR))
        return fail_as(error, FAILURE_MISUSE, "--root: %s is not a folder", settings.root);
    const Metric *known = settings.metric ? metric_find(settings.metric, NULL) : NULL;
    settings.unit = known ? known->unit : "";
    return true;
}

static void print_warnings(void)
{
    g_autoptr(GPtrArray) recordings =
        g_file_test(output_path, G_FILE_TEST_IS_REGULAR)
            ? open_inputs(&(Arguments){(char **)&output_path, 1}, NULL, NULL)
            : NULL;
    if (recordings)
        print_query_warnings(&(Query){recordings});
}

static int run(const Arguments *arguments, GError **error)
{
    if (!check_settings(arguments, error))
        return 0;
    ProgressLine line = progress_line_new();
    settings.progress = &line.progress;
    Output output;
    bool is_imported = output_open(&output, output_path, error) &&
                       import_file(arguments->operands[0], output.fd, &settings, error) &&
                       output_commit(&output, error);
    settings.progress = NULL;
    progress_line_clear(&line);
    int late_error = output_close(&output);
    if (is_imported && late_error)
        fail(error, "cannot write %s: %s", output_path, g_strerror(late_error));
    else if (is_imported)
        print_warnings();
    return 0;
}

const Verb import_verb = {
    .name = "import",
    .summary = "Make a recording of perf.data, a pprof profile or folded stacks",
    .synopsis = "[OPTION...] IN",
    .options = options,
    .examples = "  kymo import perf.data && kymo report\n"
                "  kymo import cpu.pb.gz -o api.kymo --tag service=api\n"
                "  kymo import stacks.folded --rate 99\n",
    .run = run,
};
