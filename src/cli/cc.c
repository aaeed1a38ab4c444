/* kymo cc */
#include "cli/core/inputs.h"
#include "cli/core/verb.h"
#include "files/replacement.h"
#include "pgo/cc/build.h"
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

/* The compiler writes its own output, by its own rules, but must not lose a recording by it. */
static bool check_output(char **command, GError **error)
{
    for (char **word = command; *word; word++) {
        const char *path = g_str_equal(*word, "-o")        ? word[1]
                           : g_str_has_prefix(*word, "-o") ? *word + 2
                                                           : NULL;
        g_autoptr(Destination) destination = path ? destination_find(path) : NULL;
        g_autofree char *cause = NULL;
        if (destination && !destination->is_stream &&
            replacement_check(destination, OUTPUT_PRODUCT, &cause) == RULING_REFUSED)
            return fail_as(error, FAILURE_MISUSE,
                           "will not write %s: %s; give the compiler another -o", path, cause);
    }
    return true;
}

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
    const char *inherited = g_getenv(GCC_PATHS_VARIABLE);
    g_auto(GStrv) paths = NULL;
    if (settings.paths) {
        g_ptr_array_add(settings.paths, NULL);
        paths =
            inherited ? g_strsplit(inherited, "\n", 0) : g_strdupv((char **)settings.paths->pdata);
    }
    g_autoptr(GPtrArray) recordings = paths ? open_files_and_folders(paths, error) : NULL;
    if (*error || !check_output(request.command, error))
        return 0;
    g_autofree char *name = paths && paths[1] ? g_strconcat(paths[0], " and the rest", NULL)
                                              : g_strdup(paths ? paths[0] : NULL);
    request.recordings = recordings;
    request.recordings_name = name;
    request.paths = paths;
    int status = build_run(&request, error);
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
