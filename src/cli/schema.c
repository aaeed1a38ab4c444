/* kymo schema */
#include "views/schema.h"

#include "cli/inputs.h"
#include "cli/verb.h"
#include "format/failure.h"
#include "ui/render.h"

static int format = FORMAT_TEXT;

static const Option options[] = {
    {"format", 0, "FORMAT", "text (the default), csv or json", parse_choice, &format,
     .choices = output_format_names},
    {NULL},
};

static int run(const Arguments *arguments, GError **error)
{
    if (arguments->count > 1)
        return fail_as(error, FAILURE_MISUSE, "schema takes one file, not %d", arguments->count);
    g_autoptr(GPtrArray) recordings = open_inputs(arguments, NULL, error);
    g_autoptr(Result) result = recordings ? schema_list(recordings) : NULL;
    if (result)
        render_result(stdout, format, result);
    return 0;
}

const Verb schema_verb = {
    .name = "schema",
    .summary = "List a recording's tables, columns and metrics",
    .synopsis = "[OPTION...] [FILE]",
    .options = options,
    .examples = "  kymo schema\n"
                "  kymo schema build.kymo --format json\n",
    .run = run,
};
