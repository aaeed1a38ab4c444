/* Quotes as RFC 4180 says. */
#include "util/csv_field.h"

#include "util/printable.h"

#include <glib.h>
#include <stdbool.h>

void put_csv_text(FILE *out, const char *text)
{
    g_autofree char *safe = printable(text);
    /* Semicolons separate fields in some spreadsheets, so text that has one is quoted too. */
    bool needs_quotes = strpbrk(safe, ",;\"");
    char first = safe[strspn(safe, " ")];
    if (needs_quotes)
        fputc('"', out);
    /* A spreadsheet would run such text as a formula. */
    if (first && strchr("=+-@", first))
        fputc('\'', out);
    const char *rest = safe;
    for (const char *quote; (quote = strchr(rest, '"')); rest = quote + 1)
        fprintf(out, "%.*s\"\"", (int)(quote - rest), rest);
    fputs(rest, out);
    if (needs_quotes)
        fputc('"', out);
}
