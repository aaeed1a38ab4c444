/* kymo import */
#include "cli/core/inputs.h"
#include "cli/core/verb.h"
#include "cli/record/record_series.h"
#include "files/input_files.h"
#include "import/importer.h"
#include "query/query.h"
#include "ui/progress_line.h"
#include "ui/screen.h"
#include "util/failure.h"

#include <unistd.h>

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

static bool check_settings(const Arguments *arguments, GError **error)
{
    if (arguments->count != 1)
        return fail_as(error, FAILURE_MISUSE,
                       "import takes one file; try: kymo import perf.data -o profile.kymo");
    if (g_str_equal(output_path, "-"))
        return fail_as(error, FAILURE_MISUSE,
                       "the recording needs a file of its own; choose another with -o");
    if (settings.metric && settings.rate_hz)
        return fail_as(error, FAILURE_MISUSE, "--rate makes the metric cpu; leave out --metric");
    if (settings.root && !g_file_test(settings.root, G_FILE_TEST_IS_DIR))
        return fail_as(error, FAILURE_MISUSE, "--root: %s is not a folder", settings.root);
    const Metric *known = settings.metric ? built_in_metric(settings.metric) : NULL;
    settings.unit = known ? known->unit : "";
    return true;
}

static void print_warnings(int read_fd)
{
    g_autoptr(Recording) recording = recording_open_own(read_fd, output_path);
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    if (recording)
        print_query_warnings(&(Query){recordings});
}

static int run(const Arguments *arguments, GError **error)
{
    if (!check_settings(arguments, error))
        return 0;
    const char *path = arguments->operands[0];
    input_files_add(g_str_equal(path, "-") ? "/proc/self/fd/0" : path,
                    "the input, and the recording needs a file of its own");
    Output *output = output_open(output_path, OUTPUT_RECORDING, error);
    if (!output)
        return 0;
    ProgressLine line = progress_line_new();
    settings.progress = &line.progress;
    bool is_imported = import_file(path, output_fd(output), &settings, error);
    settings.progress = NULL;
    progress_line_clear(&line);
    int read_fd = output_read_back(output);
    if (output_finish(output, is_imported, error))
        print_warnings(read_fd);
    if (read_fd >= 0)
        close(read_fd);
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
