/* kymo record */
#include "cli/verb.h"
#include "format/failure.h"
#include "record/recorder.h"
#include "record/tasks.h"
#include "ui/progress_line.h"
#include "ui/summary.h"

static RecordOptions settings = {.output_path = DEFAULT_RECORDING, .rate_hz = DEFAULT_RATE_HZ};
static bool is_quiet;

static const char *const samplers[] = {
    [SAMPLER_AUTO] = "auto", [SAMPLER_PERF] = "perf", [SAMPLER_TIMER] = "timer", NULL};

#define ROWS_RECORD_OPTION_DECLS
#include "rows/declarations.inc"
#undef ROWS_RECORD_OPTION_DECLS

static const Option options[] = {
    {"output", 'o', "FILE",
     "Write to FILE (default: " DEFAULT_RECORDING "), keeping any earlier one as FILE.old",
     parse_text, &settings.output_path},
    {"quiet", 'q', NULL, "Print no summary", parse_flag, &is_quiet},
    {"rate", 0, "HZ", "Take HZ samples in each second of CPU time (default: 999)", parse_integer,
     &settings.rate_hz, 1, MAX_RATE_HZ},
    {"sampler", 0, "NAME",
     "Sample with perf, timer, or auto (the default): perf where it is allowed", parse_choice,
     &settings.sampler, .choices = samplers},
    {"stack-bytes", 0, "BYTES",
     "Copy this much stack with each perf sample (default: 8192 to 32768, as memory allows)",
     parse_integer, &settings.stack_bytes, MIN_STACK_COPY_BYTES, MAX_STACK_COPY_BYTES},
#define ROWS_RECORD_OPTIONS
#include "rows/all.inc"
#undef ROWS_RECORD_OPTIONS
    {NULL},
};

static void print_summary(ProgressLine *line)
{
    const char *path = settings.output_path;
    /* A device or a pipe cannot be read back. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(Recording) recording = recording_open(path, &line->progress, NULL);
    progress_line_clear(line);
    if (!recording)
        return;
    recording->progress = NULL;
    g_autofree char *operand = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    g_autofree char *quoted = quote_command((char *[]){operand, NULL});
    summary_print(stderr, recording, g_str_equal(path, DEFAULT_RECORDING) ? "" : quoted);
}

static int run(const Arguments *arguments, GError **error)
{
    if (!arguments->count)
        return fail_as(error, FAILURE_MISUSE,
                       "no command to record; try: kymo record -- ./my-program");
    settings.command = arguments->operands;
    ProgressLine line = progress_line_new();
    int exit_status;
    bool is_recorded =
        record_command(&settings, is_quiet ? NULL : &line.progress, &exit_status, error);
    progress_line_clear(&line);
    if (is_recorded && !is_quiet)
        print_summary(&line);
    return MAX(exit_status, 0);
}

const Verb record_verb = {
    .name = "record",
    .summary = "Run a command, and record where its time goes",
    .synopsis = "[OPTION...] [--] COMMAND [ARGUMENT...]",
    .options = options,
    .examples = "  kymo record -- sqlite3 data.db 'SELECT count(*) FROM orders'\n"
                "  kymo record -o build.kymo -- make -j2\n"
                "  kymo record --rate 9999 -q -- ./brief-test\n",
    .runs_command = true,
    .run = run,
};
