/* kymo merge */
#include "cli/core/inputs.h"
#include "cli/core/verb.h"
#include "format/merged.h"
#include "query/query.h"
#include "ui/progress_line.h"
#include "util/failure.h"

static const char *output_path;

static const Option options[] = {
    {"output", 'o', "OUT", "Write to OUT, keeping an earlier recording as OUT.old", parse_text,
     &output_path},
    {NULL},
};

static int run(const Arguments *arguments, GError **error)
{
    if (!output_path || !arguments->count)
        return fail_as(error, FAILURE_MISUSE,
                       "merge needs %s; try: kymo merge -o all.kymo a.kymo b.kymo",
                       output_path ? "files" : "a file to write");
    ProgressLine line = progress_line_new();
    g_autoptr(GPtrArray) recordings = open_inputs(arguments, &line.progress, error);
    Output *output = recordings ? output_open(output_path, OUTPUT_RECORDING, error) : NULL;
    bool is_written =
        output &&
        output_finish(output, merged_write(recordings, output_stream(output), error), error);
    progress_line_clear(&line);
    if (is_written)
        print_query_warnings(&(Query){recordings});
    return 0;
}

const Verb merge_verb = {
    .name = "merge",
    .summary = "Write several recordings as one file",
    .synopsis = "-o OUT FILE...",
    .options = options,
    .examples = "  kymo merge -o all.kymo host1.kymo host2.kymo\n"
                "  kymo report all.kymo --by origin\n",
    .run = run,
};
