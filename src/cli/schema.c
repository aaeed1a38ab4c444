/* kymo schema */
#include "views/runs/schema.h"

#include "cli/core/inputs.h"
#include "cli/core/verb.h"
#include "export/python_module.h"
#include "ui/render.h"
#include "util/failure.h"

static int format = FORMAT_TEXT;
static bool wants_python;

static const Option options[] = {
    {"format", 0, "FORMAT", "text (the default), csv or json", parse_choice, &format,
     .choices = output_format_names},
    {"python", 0, NULL, "Print a Python module that reads recordings with these tables", parse_flag,
     &wants_python},
    {NULL},
};

static int run(const Arguments *arguments, GError **error)
{
    if (arguments->count > 1)
        return fail_as(error, FAILURE_MISUSE, "schema takes one file, not %d", arguments->count);
    if (wants_python && format != FORMAT_TEXT)
        return fail_as(error, FAILURE_MISUSE, "--python has no --format; leave one out");
    g_autoptr(GPtrArray) recordings = open_inputs(arguments, NULL, error);
    if (recordings && wants_python) {
        python_module_print(stdout, recordings);
        return 0;
    }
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
                "  kymo schema build.kymo --format json\n"
                "  kymo schema --python > tables.py\n",
    .run = run,
};
