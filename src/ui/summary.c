/* Tells how the run went, where its time went, and what to type next. */
#include "ui/summary.h"

#include "ui/render.h"
#include "ui/text_table.h"
#include "views/units.h"
#include "views/view.h"

enum { TOP_ROWS = 8 };

static void print_outcome(const Screen *screen, Recording *recording)
{
    Outcome outcome = recording_outcome(recording);
    g_autofree char *ending = describe_outcome(&outcome);
    g_autofree char *text = g_strdup_printf(
        "the program %s after %s of wall time and %s of CPU time (%s user, %s system)", ending,
        format_amount((double)outcome.wall_ns, "ns").text,
        format_amount((double)(outcome.user_ns + outcome.system_ns), "ns").text,
        format_amount((double)outcome.user_ns, "ns").text,
        format_amount((double)outcome.system_ns, "ns").text);
    screen_paragraph(screen, STYLE_BOLD, "kymo: ", text);
}

static void print_top_functions(const Screen *screen, Recording *recording, const char *metric)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    ViewRequest request = {.query = {recordings, metric_find(metric, NULL)}, .max_rows = TOP_ROWS};
    g_autoptr(Result) result = view_run(view_find("functions", NULL), &request, NULL);
    if (!result || !result->whole)
        return;
    fputc('\n', screen->out);
    text_table_print(screen, result);
    fputc('\n', screen->out);
}

#define ROWS_SUMMARY_DECLS
#include "rows/declarations.inc"
#undef ROWS_SUMMARY_DECLS

void summary_print(FILE *out, Recording *recording, const char *file_argument)
{
    Screen screen = screen_for(out);
    print_outcome(&screen, recording);
    print_top_functions(&screen, recording, "cpu");
#define ROWS_SUMMARY
#include "rows/all.inc"
#undef ROWS_SUMMARY
    g_autoptr(GPtrArray) warnings = recording_all_warnings(recording);
    screen_warnings(&screen, warnings);
    g_autofree char *text =
        g_strdup_printf("wrote %s (%s). Next: kymo report%s%s", recording->path,
                        format_amount((double)recording->file->size, "bytes").text,
                        *file_argument ? " " : "", file_argument);
    /* Not wrapped, so that the command can be copied. */
    screen.width = 0;
    screen_paragraph(&screen, STYLE_BOLD, "kymo: ", text);
}
