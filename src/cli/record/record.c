/* kymo record */
#include "cli/core/amount_options.h"
#include "cli/core/child_status.h"
#include "cli/core/verb.h"
#include "cli/record/counter_list.h"
#include "cli/record/name_pipe.h"
#include "cli/record/record_control.h"
#include "cli/record/record_series.h"
#include "record/link/handler_options.h"
#include "record/recorder.h"
#include "ui/progress_line.h"
#include "ui/summary.h"
#include "util/failure.h"
#include "util/secrets/command_line.h"

static RecordOptions settings = {.output_path = DEFAULT_RECORDING,
                                 .interval_ns = DEFAULT_INTERVAL_NS};
static bool is_quiet;
static ProgressLine line;

static const char *const samplers[] = {[SAMPLER_AUTO] = "auto",
                                       [SAMPLER_PERF] = "perf",
                                       [SAMPLER_TIMER] = "timer",
                                       [SAMPLER_PTRACE] = "ptrace",
                                       NULL};

static void add_flag(const char *name)
{
    if (!g_strv_contains(settings.flags, name))
        settings.flags[g_strv_length((char **)settings.flags)] = name;
}

static bool parse_source_flag(const Option *option, const char *text, GError **error)
{
    (void)text, (void)error;
    add_flag(option->name);
    return true;
}

static bool parse_all(const Option *option, const char *text, GError **error)
{
    (void)option, (void)text, (void)error;
    settings.heap_interval_bytes = MAX(settings.heap_interval_bytes, 1);
    g_autoptr(GPtrArray) flags = handler_flags();
    for (guint i = 0; i < flags->len; i++)
        if (((const SourceFlag *)flags->pdata[i])->is_in_all)
            add_flag(((const SourceFlag *)flags->pdata[i])->name);
    return true;
}

/* The sources' own flags, and --all. */
static const Option *source_options(void)
{
    static Option all[MAX_SOURCE_FLAGS + 2];
    if (all[0].name)
        return all;
    g_autoptr(GPtrArray) flags = handler_flags();
    g_autoptr(GString) help = g_string_new("The same as --heap");
    for (guint i = 0; i < flags->len; i++) {
        const SourceFlag *flag = flags->pdata[i];
        all[i] = (Option){flag->name, .help = flag->help, .parse = parse_source_flag};
        if (flag->is_in_all)
            g_string_append_printf(help, " --%s", flag->name);
    }
    all[flags->len] = (Option){"all", .help = g_intern_string(help->str), .parse = parse_all};
    return all;
}

static const Option options[] = {
    {"output", 'o', "FILE",
     "Write to FILE (default: " DEFAULT_RECORDING
     "), keeping an earlier recording as FILE.old; it may "
     "hold {host}, {pid}, {time} and {rank}",
     parse_text, &settings.output_path},
    {"quiet", 'q', NULL, "Print no summary", parse_flag, &is_quiet},
    {"rate", 0, "HZ",
     "Take HZ samples in each second of CPU time (default: 999, or less where a language needs "
     "that)",
     parse_integer, &settings.rate_hz, 1, MAX_RATE_HZ},
    {"sampler", 0, "NAME",
     "Sample with perf, timer or ptrace alone, or auto (the default): each where it sees best",
     parse_choice, &settings.sampler, .choices = samplers},
    {"stack-bytes", 0, "BYTES",
     "Copy this much stack with each perf sample (default: 8192 to 32768, as memory allows)",
     parse_integer, &settings.stack_bytes, MIN_STACK_COPY_BYTES, MAX_STACK_COPY_BYTES},
    {"no-cpu", 0, NULL, "Take no samples of CPU time", parse_flag, &settings.omits_cpu},
    {"interpreter-frames", 0, NULL, "Keep the native frames of Python's interpreter", parse_flag,
     &settings.keeps_interpreter},
    {"heap", 0, "BYTES", "Trace every allocation and free; with BYTES, sample once in so many",
     parse_heap_interval, &settings.heap_interval_bytes, .value_is_optional = true},
    {.more = source_options},
    {"lock-threshold", 0, "TIME", "As --locks, but drop waits shorter than TIME, such as 100us",
     parse_duration, &settings.lock_threshold_ns},
    {"trace", 0, "PATTERN",
     "Make each call of the functions that match [IMAGE:]GLOB a zone, and such static probes "
     "events; may be repeated",
     parse_texts, &settings.trace_patterns},
    {"trace-threshold", 0, "TIME",
     "Keep only the traced calls that take TIME or more as spans, and sum the rest", parse_duration,
     &settings.trace_threshold_ns},
    {"archive", 0, NULL, "Keep the source and code that were hit, to read them on another machine",
     parse_flag, &settings.keeps_archive},
    {"events", 0, "KINDS",
     "Record only these kinds of the program's own events; -KIND leaves one out", parse_text,
     &settings.event_kinds},
    {"last", 0, "TIME", "Keep only the last TIME, in memory, and write it at the end or on request",
     parse_duration, &settings.last_ns, 0.1},
    {"last-size", 0, "SIZE",
     "Let --last take at most this much memory for its rows (default: 256M)", parse_window_size,
     &settings.last_bytes},
    {"dump-signal", 0, "SIGNAL",
     "Under --last, write a file whenever kymo gets this signal (default: USR2)",
     parse_toggle_signal, &settings.dump_signal},
    {"rotate", 0, "TIME", "Start a new file after each TIME, with the time in its name",
     parse_duration, &settings.rotate_ns, 0.1},
    {"keep", 0, "N", "Remove all but the newest N finished files of --rotate or --last",
     parse_integer, &settings.keep_count, 1, INT_MAX},
    {"tag", 0, "KEY=VALUE", "Label the recording, as with a service or a version; may be repeated",
     parse_tag, &settings.tags},
    {"counters", 0, "LIST",
     "Sample these counters, each as NAME or NAME/PERIOD; 'list' shows them all", parse_text,
     &settings.counters},
    {"interval", 0, "TIME", "Note each process's resource use this often (default: 200ms)",
     parse_duration, &settings.interval_ns, 0.01},
    {"pid", 'p', "PID[,PID...]",
     "Attach to running processes and their children, until they end or kymo is interrupted; may "
     "be repeated",
     parse_pids, &settings.target.pids},
    {"cgroup", 0, "FOLDER", "Attach to every process of a cgroup, and those that join it",
     parse_text, &settings.target.cgroup},
    {"delay", 0, "TIME", "Start to record after TIME, such as 2s or 300ms", parse_duration,
     &settings.delay_ns},
    {"duration", 0, "TIME", "Stop recording after TIME; the program runs on", parse_duration,
     &settings.duration_ns, 0.001},
    {"paused", 0, NULL, "Record nothing until the toggle signal comes (default: USR2)", parse_flag,
     &settings.starts_paused},
    {"toggle-signal", 0, "SIGNAL", "Pause or resume whenever kymo gets this signal",
     parse_toggle_signal, &settings.toggle_signal},
    {"no-children", 0, NULL, "Leave out the processes that the program has or starts", parse_flag,
     &settings.target.omits_children},
    {"wait-for-all", 0, NULL, "Record until the last descendant has ended, as for a daemon",
     parse_flag, &settings.target.waits_for_all},
    {"comment", 0, "TEXT", "Keep TEXT in the recording, for 'kymo info' to show", parse_text,
     &settings.comment},
    {NULL},
};

static void print_summary(const FileNews *news)
{
    const char *path = news->path;
    g_autoptr(Recording) recording = recording_open_own(news->fd, path);
    if (!recording)
        return;
    g_autofree char *operand = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    g_autofree char *quoted = quote_command((char *[]){operand, NULL});
    summary_print(stderr, recording, g_str_equal(path, DEFAULT_RECORDING) ? "" : quoted);
}

static void on_file(const FileNews *news)
{
    progress_line_clear(&line);
    /* Where the last file is only a scrap of the run or the job, its summary would mislead. */
    bool has_summary = news->is_last && !settings.rotate_ns && !settings.rank.count;
    if (news->problem ? !news->is_last : !is_quiet && !has_summary)
        print_file_news(&settings, news);
    else if (!news->problem && !is_quiet)
        print_summary(news);
}

static void on_named(const char *path, const char *diversion)
{
    name_pipe_write(path);
    if (diversion)
        print_diversion(diversion);
}

static int run(const Arguments *arguments, GError **error)
{
    if (g_strcmp0(settings.counters, "list") == 0) {
        print_counters(error);
        return 0;
    }
    settings.target.command = arguments->count ? arguments->operands : NULL;
    if (!settings.rate_hz)
        settings.rate_hz = default_rate_hz(settings.target.command);
    if (!record_options_check(&settings, error) || !record_series_check(&settings, error))
        return 0;
    if (settings.trace_threshold_ns && !settings.trace_patterns)
        return fail_as(error, FAILURE_MISUSE, "--trace-threshold needs --trace");
    settings.on_file = on_file;
    settings.on_named = on_named;
    name_pipe_adopt();
    line = progress_line_new();
    int wait_status;
    record_command(&settings, is_quiet ? NULL : &line.progress, &wait_status, error);
    progress_line_clear(&line);
    return status_of_child(wait_status);
}

const Verb record_verb = {
    .name = "record",
    .summary = "Run a command, and record where its time goes",
    .synopsis = "[OPTION...] (-p PID[,PID...] | --cgroup FOLDER | [--] COMMAND [ARGUMENT...])",
    .options = options,
    .examples = "  kymo record -- sqlite3 data.db 'SELECT count(*) FROM orders'\n"
                "  kymo record -o build.kymo -- make -j2\n"
                "  kymo record --rate 9999 -q -- ./brief-test\n"
                "  kymo record --counters page-faults -- ./my-program\n"
                "  kymo record --trace 'handle_*' --trace 'libz:deflate' -- ./server\n"
                "  kymo record --last 30s -- ./crashes-now-and-then\n"
                "  kymo record --rotate 60s --keep 60 --tag service=api -- ./server\n"
                "  kymo record -p 4242 --duration 10s\n"
                "  kymo record --cgroup /sys/fs/cgroup/system.slice/nginx.service\n",
    .runs_command = true,
    .run = run,
};
