/* kymo explain */
#include "cli/core/inputs.h"
#include "cli/core/verb.h"
#include "query/scan/runs.h"
#include "ui/progress_line.h"
#include "ui/render.h"
#include "views/view_list.h"

enum { AS_TEXT, AS_JSON, AS_MARKDOWN, USUAL_FINDINGS = 8 };

static const char *const formats[] = {
    [AS_TEXT] = "text", [AS_JSON] = "json", [AS_MARKDOWN] = "markdown", NULL};
static int format;
static int limit = USUAL_FINDINGS;

static const Option options[] = {
    {"format", 0, "FORMAT", "text (the default), json or markdown", parse_choice, &format,
     .choices = formats},
    {"limit", 'n', "ROWS", "Show at most ROWS findings, or all for 0 (default: 8)", parse_integer,
     &limit, 0, G_MAXINT},
    {NULL},
};

static int run(const Arguments *arguments, GError **error)
{
    ProgressLine line = progress_line_new();
    g_autoptr(GPtrArray) recordings = open_inputs(arguments, &line.progress, error);
    if (recordings)
        runs_join(recordings);
    g_autoptr(Result) result =
        recordings ? view_run(&findings_view, &(ViewRequest){{recordings}, (size_t)limit}, error)
                   : NULL;
    progress_line_clear(&line);
    for (size_t i = 0; result && i < result->column_count; i++)
        result->columns[i].look &= ~LOOK_HIDDEN;
    if (result && format == AS_JSON)
        render_result(stdout, FORMAT_JSON, result);
    else if (result)
        (format == AS_TEXT ? render_findings : render_markdown)(stdout, result);
    return 0;
}

const Verb explain_verb = {
    .name = "explain",
    .summary = "List what costs the run most, and what to do about it",
    .synopsis = "[OPTION...] [FILE...]",
    .options = options,
    .examples = "  kymo explain\n"
                "  kymo explain build.kymo --format markdown\n",
    .run = run,
};
