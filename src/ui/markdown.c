/* Results as Markdown. Untrusted text goes in code spans, where neither markup nor a mention works. */
#include "ui/render.h"
#include "util/printable.h"
#include "views/core/cell_text.h"

static void put_code(FILE *out, const char *text, bool is_in_table)
{
    size_t longest = 0;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(*text ? longest + 1 : 0, '`');
    const char *padding = longest ? " " : "";
    fprintf(out, "%s%s", fence, padding);
    for (const char *at = text; *at; at++) {
        /* Readers differ on whether a backslash before the escape cancels it. */
        if (is_in_table && *at == '|')
            fputs(at > text && at[-1] == '\\' ? " \\" : "\\", out);
        fputc(*at, out);
    }
    fprintf(out, "%s%s", padding, fence);
}

static void put_paragraphs(FILE *out, const char *label, const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *safe = printable(texts->pdata[i]);
        fprintf(out, "\n%s", label);
        put_code(out, safe, false);
        fputc('\n', out);
    }
}

void render_markdown(FILE *out, const Result *result)
{
    g_autofree char *title = printable(result->title);
    fputs("### ", out);
    put_code(out, title, false);
    fputs("\n\n", out);
    enum { HEADING_LINES = 2 };
    for (size_t line = 0; line < result_row_count(result) + HEADING_LINES; line++) {
        for (size_t i = 0; i < result->column_count; i++) {
            const ResultColumn *column = &result->columns[i];
            if (column->look & LOOK_HIDDEN)
                continue;
            bool is_text = column->type == CELL_TEXT;
            g_autofree char *text = line >= HEADING_LINES
                                        ? cell_to_text(result, line - HEADING_LINES, i)
                                        : g_strdup(!line     ? column->name
                                                   : is_text ? "---"
                                                             : "---:");
            fputs("| ", out);
            if (is_text && line >= HEADING_LINES)
                put_code(out, text, true);
            else
                fputs(text, out);
            fputc(' ', out);
        }
        fputs("|\n", out);
    }
    put_paragraphs(out, "", result->notes);
    put_paragraphs(out, "**Warning:** ", result->warnings);
}
