/* Findings as a numbered list. */
#include "ui/render.h"
#include "ui/screen.h"
#include "util/units.h"
#include "views/findings/findings.h"

void render_findings(FILE *out, const Result *result)
{
    Screen screen = screen_for(out);
    /* A command is not wrapped, so that it can be copied. */
    Screen unwrapped = screen;
    unwrapped.width = 0;
    screen_line(&screen, STYLE_BOLD, result->title);
    for (size_t i = 0; i < result_row_count(result); i++) {
        const Cell *row = result_row(result, i);
        g_autofree char *label = g_strdup_printf(
            "%zu. %s: ", i + 1, format_amount((double)row[FINDING_COST].integer, "ns").text);
        fputc('\n', out);
        screen_paragraph(&screen, STYLE_BOLD, label, row[FINDING_EVIDENCE].text);
        if (*row[FINDING_PLACE].text)
            screen_paragraph(&unwrapped, STYLE_DIM, "   at:   ", row[FINDING_PLACE].text);
        screen_paragraph(&screen, STYLE_DIM, "   try:  ", row[FINDING_REMEDY].text);
        screen_paragraph(&unwrapped, STYLE_DIM, "   more: ", row[FINDING_COMMAND].text);
    }
    if (result->notes->len || result->warnings->len)
        fputc('\n', out);
    for (guint i = 0; i < result->notes->len; i++)
        screen_paragraph(&screen, STYLE_PLAIN, "", result->notes->pdata[i]);
    screen_warnings(&screen, result->warnings);
}
