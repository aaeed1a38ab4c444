/* kymo doctor */
#include "record/doctor.h"

#include "cli/core/verb.h"
#include "ui/render.h"
#include "ui/screen.h"
#include "util/failure.h"

static const char *const verdict_names[] = {
    [VERDICT_OK] = "ok", [VERDICT_LIMITED] = "limited", [VERDICT_FAILED] = "failed"};

static int format = FORMAT_TEXT;

static const Option options[] = {
    {"format", 0, "FORMAT", "text (the default), csv or json", parse_choice, &format,
     .choices = output_format_names},
    {NULL},
};

static void print_finding(const Screen *screen, const Finding *finding)
{
    g_autofree char *label =
        g_strdup_printf("%-8s %-15s ", verdict_names[finding->verdict], finding->subject);
    g_autofree char *text =
        g_strconcat(finding->detail, *finding->remedy ? "; " : "", finding->remedy, NULL);
    screen_paragraph(screen, finding->verdict == VERDICT_OK ? STYLE_BOLD : STYLE_WARNING, label,
                     text);
}

static int run(const Arguments *arguments, GError **error)
{
    if (arguments->count)
        return fail_as(error, FAILURE_MISUSE, "doctor takes no argument, but got '%s'",
                       arguments->operands[0]);
    static const ResultColumn columns[] = {
        {"check", CELL_TEXT}, {"status", CELL_TEXT}, {"detail", CELL_TEXT}, {"remedy", CELL_TEXT}};
    g_autoptr(Result) result = result_new(WITH_COUNT(columns));
    g_autoptr(GArray) findings = doctor_examine();
    Screen screen = screen_for(stdout);
    bool can_record = true;
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        can_record &= finding->verdict != VERDICT_FAILED;
        result_add_row(result, (Cell[]){cell_text(finding->subject),
                                        cell_text(verdict_names[finding->verdict]),
                                        cell_text(finding->detail), cell_text(finding->remedy)});
        if (format == FORMAT_TEXT)
            print_finding(&screen, finding);
    }
    if (format != FORMAT_TEXT)
        render_result(stdout, format, result);
    return can_record ? 0 : STATUS_FAILURE;
}

const Verb doctor_verb = {
    .name = "doctor",
    .summary = "Show what this machine lets you record, and how to lift each limit",
    .synopsis = "[OPTION...]",
    .options = options,
    .examples = "  kymo doctor\n"
                "  kymo doctor --format json\n",
    .run = run,
};
