/* Escapes control and formatting characters. */
#include "util/printable.h"

#include <glib.h>

bool is_plain_ascii(const char *text)
{
    bool is_plain = true;
    for (size_t i = 0, length = strlen(text); i < length; i++)
        is_plain &= text[i] >= ' ' && text[i] <= '~';
    return is_plain;
}

char *printable(const char *text)
{
    if (is_plain_ascii(text))
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(character);
        if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
            type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR)
            g_string_append_printf(out, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(out, character);
    }
    return g_string_free(out, false);
}
