/* kymo info */
#include "cli/core/inputs.h"
#include "cli/core/verb.h"
#include "ui/progress_line.h"
#include "ui/render.h"
#include "util/failure.h"

static const char *const formats[] = {"text", "json", NULL};
static int wants_json;

static const Option options[] = {
    {"format", 0, "FORMAT", "text (the default) or json", parse_choice, &wants_json,
     .choices = formats},
    {NULL},
};

static int run(const Arguments *arguments, GError **error)
{
    if (arguments->count > 1)
        return fail_as(error, FAILURE_MISUSE, "info takes one file, not %d", arguments->count);
    ProgressLine line = progress_line_new();
    g_autoptr(GPtrArray) recordings = open_inputs(arguments, &line.progress, error);
    g_autoptr(Info) info = recordings ? info_build(recordings) : NULL;
    progress_line_clear(&line);
    if (info)
        (wants_json ? render_info_json : render_info_text)(stdout, info);
    return 0;
}

const Verb info_verb = {
    .name = "info",
    .summary = "Show what a recording holds, and how it was made",
    .synopsis = "[OPTION...] [FILE]",
    .options = options,
    .examples = "  kymo info\n"
                "  kymo info build.kymo --format json\n",
    .run = run,
};
