/* Searches each distinct text once. */
#include "query/filter/pattern.h"

enum { NOT_FOUND = 1, FOUND = 2 };

bool pattern_finds(Pattern *pattern, Recording *recording, const char *subject)
{
    uint32_t *answer = id_map_slot(&pattern->answers, (uintptr_t)subject, 0);
    if (!*answer) {
        g_autofree char *valid = g_utf8_make_valid(subject, -1);
        g_autoptr(GError) error = NULL;
        bool is_found = g_regex_match_full(pattern->regex, valid, -1, 0, 0, NULL, &error);
        *answer = is_found ? FOUND : NOT_FOUND;
        if (error)
            recording_warn(recording, "/%s/ was too costly on some names, which count as no match",
                           pattern->text);
    }
    return *answer == FOUND;
}

void pattern_clear(Pattern *pattern)
{
    id_map_clear(&pattern->answers);
}
