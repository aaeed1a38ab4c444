/* Formats by hand what printf would take most of an export's time for. */
#include "export/core/text.h"

#include "query/filter/term.h"

void append_json_text(GString *out, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (const char *at = mended ? mended : text; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(out, '\\');
        if (g_ascii_iscntrl(*at))
            g_string_append_printf(out, "\\u%04x", *at);
        else
            g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

void append_decimal(GString *out, uint64_t value, int decimals)
{
    for (; decimals && value % 10 == 0; decimals--)
        value /= 10;
    char digits[32];
    char *at = digits + sizeof digits;
    do {
        *--at = (char)('0' + value % 10);
        value /= 10;
        if (--decimals == 0)
            *--at = '.';
    } while (value || decimals >= 0);
    g_string_append_len(out, at, digits + sizeof digits - at);
}

void append_unsigned(GString *out, uint64_t value)
{
    append_decimal(out, value, 0);
}

void append_number(GString *out, const Recording *recording, const Column *column, uint64_t value)
{
    ColumnType type = column->type;
    value -= type == COLUMN_TIME ? recording_start(recording) : 0;
    bool is_signed = type == COLUMN_I32 || type == COLUMN_I64 || type == COLUMN_TIME;
    if (type == COLUMN_BOOL)
        g_string_append(out, value ? "true" : "false");
    else if (type == COLUMN_F64)
        g_string_append_printf(out, "%.17g", real_of_bits(value));
    else if (is_signed && (int64_t)value < 0)
        append_unsigned(g_string_append_c(out, '-'), -value);
    else
        append_unsigned(out, value);
}

void write_out_text(GString *text, FILE *out)
{
    fwrite_unlocked(text->str, 1, text->len, out);
    g_string_truncate(text, 0);
}
