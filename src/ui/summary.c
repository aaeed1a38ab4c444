/* Tells how the run went, where its time went, and what to type next. */
#include "ui/summary.h"

#include "ui/render.h"
#include "ui/text_table.h"
#include "util/units.h"
#include "views/core/summary.h"
#include "views/view_list.h"

static void print_outcome(const Screen *screen, Recording *recording)
{
    Outcome outcome = recording_outcome(recording);
    const char *pid = recording_setting(recording, "attached_pid");
    Amount length = format_amount((double)recording_recorded_ns(recording), "ns");
    const char *cgroup = recording_setting(recording, "cgroup");
    if (pid || cgroup) {
        const char *kind = cgroup ? "the cgroup" : strchr(pid, ',') ? "processes" : "process";
        g_autofree char *text =
            g_strdup_printf("recorded %s %s for %s", kind, cgroup ? cgroup : pid, length.text);
        screen_paragraph(screen, STYLE_BOLD, "kymo: ", text);
        return;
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
    if (recording_setting(recording, "recorded_ns"))
        screen_paragraph(screen, STYLE_BOLD, "kymo: ", part);
}

static void print_part(const Screen *screen, const SummaryPart *part)
{
    if (part->line) {
        g_autofree char *label = g_strconcat(part->label, ": ", NULL);
        screen_paragraph(screen, STYLE_BOLD, label, part->line);
        return;
    }
    fputc('\n', screen->out);
    text_table_print(screen, part->rows);
    fputc('\n', screen->out);
}

void summary_print(FILE *out, Recording *recording, const char *file_argument)
{
    Screen screen = screen_for(out);
    print_outcome(&screen, recording);
    g_autoptr(Summary) summary = summary_new(recording, all_views, view_count);
    for (guint i = 0; i < summary->parts->len; i++)
        print_part(&screen, &g_array_index(summary->parts, SummaryPart, i));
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
