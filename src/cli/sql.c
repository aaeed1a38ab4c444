/* kymo sql */
#include "views/runs/sql.h"

#include "cli/core/inputs.h"
#include "cli/core/verb.h"
#include "query/scan/runs.h"
#include "ui/render.h"
#include "util/failure.h"

static int format = FORMAT_TEXT;

static const Option options[] = {
    {"format", 0, "FORMAT", "text (the default), csv or json", parse_choice, &format,
     .choices = output_format_names},
    {NULL},
};

static void print_lists(FILE *out)
{
    fputs("\nFunctions, besides SQLite's own:\n", out);
    print_help_entry(out, "leaf(STACK)",
                     "its innermost function; also leaf_image, leaf_file and leaf_line");
    print_help_entry(out, "folded(STACK)", "its functions, as root;...;leaf");
    print_help_entry(out, "has(STACK, NAME)",
                     "whether it has the function; also chain, has_image and has_line");
    print_help_entry(out, "TEXT REGEXP PATTERN", "whether the regular expression is found");
}

static int run(const Arguments *arguments, GError **error)
{
    Arguments files = {arguments->operands, arguments->count - 1};
    const char *text = arguments->count ? arguments->operands[files.count] : NULL;
    if (!text || g_file_test(text, G_FILE_TEST_IS_REGULAR))
        return fail_as(error, FAILURE_MISUSE,
                       "sql needs a query last; try: kymo sql 'SELECT * FROM kymo_threads'");
    g_autoptr(GPtrArray) recordings = open_inputs(&files, NULL, error);
    if (recordings)
        runs_join(recordings);
    g_autoptr(SqlQuery) query = recordings ? sql_query_open(recordings, text, error) : NULL;
    bool is_last = !query;
    for (bool is_first = true; !is_last && !ferror(stdout); is_first = false) {
        g_autoptr(Result) part = sql_next_result(query, &is_last, error);
        if (!part)
            break;
        render_result_part(stdout, format, part, is_first, is_last);
    }
    return 0;
}

const Verb sql_verb = {
    .name = "sql",
    .summary = "Ask recordings a question in SQL",
    .synopsis = "[OPTION...] [FILE...] QUERY",
    .options = options,
    .print_lists = print_lists,
    .examples = "  kymo sql 'SELECT leaf(stack), sum(weight) FROM kymo_samples GROUP BY 1'\n"
                "  kymo sql a.kymo b.kymo 'SELECT origin, wall FROM kymo_outcome' --format csv\n",
    .run = run,
};
