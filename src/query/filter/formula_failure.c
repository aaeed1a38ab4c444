/* Points at the fault in a formula. */
#include "query/filter/formula.h"
#include "util/failure.h"
#include "util/printable.h"

#include <string.h>

enum { SHOWN_BEFORE = 60, SHOWN_AFTER = 30 };

static char *on_one_line(const char *text, size_t size)
{
    g_autofree char *piece = g_strndup(text, size);
    return printable(g_strdelimit(piece, "\t\r\n", ' '));
}

void *formula_fail(const Formula *formula, size_t offset, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw_message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = printable(raw_message);
    g_autofree char *before = on_one_line(formula->text, offset);
    g_autofree char *after = on_one_line(formula->text + offset, strlen(formula->text + offset));
    glong hidden = MAX(g_utf8_strlen(before, -1) - SHOWN_BEFORE, 0);
    g_autofree char *start =
        g_strconcat(hidden ? "..." : "", g_utf8_offset_to_pointer(before, hidden), NULL);
    bool is_cut = g_utf8_strlen(after, -1) > SHOWN_AFTER;
    if (is_cut)
        *g_utf8_offset_to_pointer(after, SHOWN_AFTER) = '\0';
    int column = 0;
    for (const char *at = start; *at; at = g_utf8_next_char(at))
        column +=
            !g_unichar_iszerowidth(g_utf8_get_char(at)) + g_unichar_iswide(g_utf8_get_char(at));
    fail_as(error, FAILURE_EXPRESSION, "%s: %s\n    %s%s%s\n    %*s^", formula->option, message,
            start, after, is_cut ? "..." : "", column, "");
    return NULL;
}

void *expr_fail_unknown(const Expr *expr, const char *kind, const char *place,
                        const GPtrArray *known, GError **error)
{
    g_autoptr(GError) unknown = NULL;
    fail_unknown(&unknown, kind, expr->text, known);
    return expr_fail(expr, error, "%s%s%s%s", place ? "in " : "", place ? place : "",
                     place ? ", " : "", unknown->message);
}
