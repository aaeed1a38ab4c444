/* kymo watch */
#include "base/clock.h"
#include "cli/core/amount_options.h"
#include "cli/core/verb.h"
#include "cli/record/record_control.h"
#include "cli/record/watch_loop.h"
#include "files/destination.h"
#include "format/merged.h"
#include "util/failure.h"

enum { USUAL_FUNCTIONS = 20, MAX_SERIES = 64 };

static const char *const formats[] = {"text", "json", NULL};

static struct {
    uint64_t interval_ns;
    int function_count;
    int format;
    uint64_t time_constant_ns;
    GPtrArray *series;
    const char *output_path;
    const char *record_options;
    GArray *pids;
    const char *cgroup;
} settings = {NS_PER_SECOND, USUAL_FUNCTIONS};

static const Option options[] = {
    {"interval", 0, "TIME", "The length of a window (default: 1s)", parse_duration,
     &settings.interval_ns, 0.01},
    {"series", 0, "[NAME=]SERIES", "Show this figure too; may be repeated", parse_texts,
     &settings.series},
    {"time-constant", 0, "TIME",
     "Smooth rates and shares over TIME (default: 0); a series may end with its own",
     parse_duration, &settings.time_constant_ns},
    {"limit", 'n', "ROWS", "Show at most ROWS functions (default: 20)", parse_integer,
     &settings.function_count, 0, G_MAXINT},
    {"format", 0, "FORMAT", "text (the default) or json", parse_choice, &settings.format,
     .choices = formats},
    {"pid", 'p', "PID[,PID...]",
     "Record these running processes and their children; may be repeated", parse_pids,
     &settings.pids},
    {"cgroup", 0, "FOLDER", "Record every process of a cgroup", parse_text, &settings.cgroup},
    {"output", 'o', "FILE", "Record to FILE (default: " DEFAULT_RECORDING ")", parse_text,
     &settings.output_path},
    {"record", 0, "OPTIONS", "Record with these options, as in --record '--heap --locks'",
     parse_text, &settings.record_options},
    {NULL},
};

static void print_lists(FILE *out)
{
    fputs("\nSeries:\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(series_forms); i++)
        fprintf(out, "  %-35s%s\n", series_forms[i].synopsis, series_forms[i].doc);
}

static GPtrArray *parse_series(GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)time_series_free);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; settings.series && i < settings.series->len; i++) {
        TimeSeries *series =
            time_series_parse(settings.series->pdata[i], settings.time_constant_ns, error);
        if (!series)
            return NULL;
        g_ptr_array_add(all, series);
        if (i == MAX_SERIES)
            fail_as(error, FAILURE_MISUSE, "more than %d series", MAX_SERIES);
        else if (!g_hash_table_add(names, series->name))
            fail_as(error, FAILURE_MISUSE, "two series are named '%s'", series->name);
        if (*error)
            return NULL;
    }
    return g_steal_pointer(&all);
}

/* A finished file has all of its tables, so a wrong series can be refused at once. */
static bool look_at_file(WatchJob *job, GError **error)
{
    g_autoptr(GPtrArray) members = merged_open(job->path, NULL, error);
    if (!members)
        return false;
    Recording *recording = members->pdata[0];
    if (recording->file->base)
        return fail(error, "%s: is a merged file; watch one of the recordings that it was made of",
                    job->path);
    job->is_finished = recording->is_complete;
    for (guint i = 0; job->is_finished && i < job->request.series->len; i++)
        if (!time_series_check(job->request.series->pdata[i], recording, error))
            return false;
    return true;
}

/* Returns the recorder's arguments that say what it is to record, or NULL if there is nothing. */
static char **spell_target(char **command)
{
    static GStrv words;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; settings.pids && i < settings.pids->len; i++) {
        g_autofree char *word = g_strdup_printf("--pid=%d", g_array_index(settings.pids, pid_t, i));
        g_strv_builder_add(builder, word);
    }
    g_autofree char *cgroup =
        settings.cgroup ? g_strconcat("--cgroup=", settings.cgroup, NULL) : NULL;
    if (cgroup)
        g_strv_builder_add(builder, cgroup);
    if (command)
        g_strv_builder_add(builder, "--");
    for (char **word = command; word && *word; word++)
        g_strv_builder_add(builder, *word);
    words = g_strv_builder_end(builder);
    return *words ? words : NULL;
}

static bool choose_subject(const Arguments *arguments, WatchJob *job, GError **error)
{
    int file_count = arguments->count_before_dashes;
    bool has_command = arguments->count > file_count;
    if (file_count + has_command + !!settings.pids + !!settings.cgroup > 1)
        return fail_as(error, FAILURE_MISUSE,
                       "watch takes one FILE, or -- and a command, or -p or --cgroup");
    job->target = spell_target(has_command ? arguments->operands : NULL);
    if (job->target) {
        job->path = settings.output_path ? settings.output_path : DEFAULT_RECORDING;
        return !destination_is_stream(job->path) ||
               fail(error, "%s: not a regular file; choose another with -o", job->path);
    }
    if (settings.output_path || settings.record_options)
        return fail_as(error, FAILURE_MISUSE,
                       "--%s applies only to a command, which follows --, or to -p or --cgroup",
                       settings.output_path ? "output" : "record");
    job->path = file_count ? arguments->operands[0] : DEFAULT_RECORDING;
    if (look_at_file(job, error))
        return true;
    if (g_file_test(job->path, G_FILE_TEST_IS_EXECUTABLE) &&
        g_file_test(job->path, G_FILE_TEST_IS_REGULAR) && (*error)->code == FAILURE_GENERAL)
        g_prefix_error(error, "put -- before a command; ");
    return false;
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) series = parse_series(error);
    WatchJob job = {{settings.interval_ns, (size_t)settings.function_count, series},
                    .record_options = settings.record_options,
                    .is_json = settings.format};
    return series && choose_subject(arguments, &job, error) ? watch_run(&job, error) : 0;
}

const Verb watch_verb = {
    .name = "watch",
    .summary = "Follow a command, running processes or a growing recording, window by window",
    .synopsis =
        "[OPTION...] ([FILE] | -p PID[,PID...] | --cgroup FOLDER | -- COMMAND [ARGUMENT...])",
    .options = options,
    .print_lists = print_lists,
    .examples = "  kymo watch -- ./server\n"
                "  kymo watch --series 'misses=rate(lookup, result == miss, 5s)' -- ./server\n"
                "  kymo watch --series 'share(zones, \"parse\")' --interval 100ms profile.kymo\n",
    .run = run,
};
