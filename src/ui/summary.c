/* Tells how the run went, where its time went, and what to type next. */
#include "ui/summary.h"

#include "base/clock.h"
#include "ui/heap_summary.h"
#include "ui/render.h"
#include "ui/text_table.h"
#include "views/core/units.h"
#include "views/core/view.h"

enum { TOP_ROWS = 8 };

/* A program that used a processor for less than half of so long a time has mostly waited. */
#define MIN_WAITING_NS (20 * NS_PER_MS)

/* Returns for how long recording was on. */
static uint64_t print_outcome(const Screen *screen, Recording *recording)
{
    Outcome outcome = recording_outcome(recording);
    const char *pid = recording_setting(recording, "attached_pid");
    const char *recorded = recording_setting(recording, "recorded_ns");
    uint64_t recorded_ns = recorded ? g_ascii_strtoull(recorded, NULL, 10) : outcome.wall_ns;
    Amount length = format_amount((double)recorded_ns, "ns");
    if (pid) {
        g_autofree char *text = g_strdup_printf("recorded process %s for %s", pid, length.text);
        screen_paragraph(screen, STYLE_BOLD, "kymo: ", text);
        return recorded_ns;
    }
    g_autofree char *ending = describe_outcome(&outcome);
    g_autofree char *text = g_strdup_printf(
        "the program %s after %s of wall time and %s of CPU time (%s user, %s system)", ending,
        format_amount((double)outcome.wall_ns, "ns").text,
        format_amount((double)(outcome.user_ns + outcome.system_ns), "ns").text,
        format_amount((double)outcome.user_ns, "ns").text,
        format_amount((double)outcome.system_ns, "ns").text);
    screen_paragraph(screen, STYLE_BOLD, "kymo: ", text);
    g_autofree char *part = g_strdup_printf("%s of that was recorded", length.text);
    if (recorded)
        screen_paragraph(screen, STYLE_BOLD, "kymo: ", part);
    return recorded_ns;
}

/* Returns NULL if the recording has nothing for the view. */
static Result *top_rows(Recording *recording, const char *view, const char *metric, size_t count)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    ViewRequest request = {.query = {recordings, built_in_metric(metric)}, .max_rows = count};
    g_autoptr(Result) result = view_run(view_find(view, NULL), &request, NULL);
    return result && result_row_count(result) ? g_steal_pointer(&result) : NULL;
}

static void print_table(const Screen *screen, const Result *result)
{
    fputc('\n', screen->out);
    text_table_print(screen, result);
    fputc('\n', screen->out);
}

static void print_top(const Screen *screen, Recording *recording, const char *view)
{
    g_autoptr(Result) result = top_rows(recording, view, "cpu", TOP_ROWS);
    if (result)
        print_table(screen, result);
}

static void print_time(const Screen *screen, Recording *recording, uint64_t recorded_ns)
{
    g_autoptr(Result) functions = top_rows(recording, "functions", "cpu", TOP_ROWS);
    Outcome outcome = recording_outcome(recording);
    uint64_t cpu_ns = functions ? functions->whole : outcome.user_ns + outcome.system_ns;
    bool mostly_waited = recorded_ns >= MIN_WAITING_NS && cpu_ns < recorded_ns / 2;
    g_autoptr(Result) waits = mostly_waited ? top_rows(recording, "waits", "wait", TOP_ROWS) : NULL;
    if (waits) {
        screen_paragraph(
            screen, STYLE_BOLD,
            "kymo: ", "it mostly waited; --view waits, --view states and --metric wait tell more");
        print_table(screen, waits);
    }
    if (functions && (!waits || cpu_ns >= recorded_ns / 20))
        print_table(screen, functions);
}

void summary_print(FILE *out, Recording *recording, const char *file_argument)
{
    Screen screen = screen_for(out);
    print_time(&screen, recording, print_outcome(&screen, recording));
    if (recording_setting(recording, "counters"))
        print_top(&screen, recording, "counters");
    print_heap_summary(&screen, recording);
    print_top(&screen, recording, "locks");
    print_top(&screen, recording, "io");
    print_top(&screen, recording, "openmp");
    print_top(&screen, recording, "gc");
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
