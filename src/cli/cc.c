/* kymo cc */
#include "pgo/cc.h"
#include "cli/core/inputs.h"
#include "cli/core/verb.h"
#include "util/failure.h"

static struct {
    bool counts;
    bool counts_all;
    GPtrArray *paths;
} settings;

static bool parse_count(const Option *option, const char *text, GError **error)
{
    (void)option;
    settings.counts = true;
    settings.counts_all = text;
    return !text || g_ascii_strcasecmp(text, "all") == 0 ||
           fail_as(error, FAILURE_MISUSE, "--count takes only =all, not '%s'", text);
}

static const Option options[] = {
    {"count", 0, "all", "Build with the counters that the optimizer uses; =all, with every kind",
     parse_count, .value_is_optional = true},
    {"use", 0, "FILE", "Build with the counts or samples of recordings, or of a folder of them",
     parse_texts, &settings.paths},
    {NULL},
};

static int run(const Arguments *arguments, GError **error)
{
    BuildRequest request = {arguments->operands, settings.counts_all};
    /* The shell has expanded `--use *.kymo`. */
    while (settings.paths && *request.command &&
           g_str_has_suffix(*request.command, RECORDING_SUFFIX))
        g_ptr_array_add(settings.paths, *request.command++);
    if (settings.counts == (settings.paths != NULL) || !*request.command)
        return fail_as(error, FAILURE_MISUSE,
                       "cc needs either --count or --use FILE, and then a compiler; try: "
                       "kymo cc --count clang -O2 main.c");
    if (settings.paths)
        g_ptr_array_add(settings.paths, NULL);
    g_auto(GStrv) paths =
        settings.paths ? cc_recording_paths((char **)settings.paths->pdata) : NULL;
    g_autoptr(GPtrArray) recordings = paths ? open_files_and_folders(paths, error) : NULL;
    if (*error)
        return 0;
    request.recordings = recordings;
    request.paths = paths;
    int status = cc_run(&request, error);
    return *error ? 0 : status;
}

const Verb cc_verb = {
    .name = "cc",
    .summary = "Compile with exact counters, or optimize by what was recorded",
    .synopsis = "(--count[=all] | --use FILE...) COMPILER [ARGUMENT...]",
    .options = options,
    .examples = "  make CC='kymo cc --count clang'\n"
                "  kymo record -- ./my-program typical-input\n"
                "  make -B CC=\"kymo cc --use $PWD/profile.kymo clang\"\n",
    .runs_command = true,
    .fails_plainly = true,
    .run = run,
};
