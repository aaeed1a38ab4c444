/* A compiler's command is mostly options. */
#include "analysis/brief_command.h"

enum { MOST_CHARACTERS = 60 };

char *brief_command(const Owner *process)
{
    g_autofree char *command = g_utf8_make_valid(process->command, -1);
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    const char *subject = NULL;
    for (size_t i = 1; words[0] && words[i] && !subject; i++)
        if (!g_str_has_prefix(words[i - 1], "-dumpbase") &&
            !g_str_equal(words[i - 1], "-main-file-name") &&
            g_regex_match_simple(
                "^[^-].*\\.(c|cc|cpp|cxx|c\\+\\+|m|mm|cu|rs|go|java|f|f90|swift|zig|ts)$", words[i],
                G_REGEX_CASELESS, 0))
            subject = words[i];
    for (size_t i = 1; words[0] && words[i] && !subject; i++)
        if (g_str_equal(words[i - 1], "-o"))
            subject = words[i];
    if (subject)
        return g_strjoin(" ", process->name, subject, NULL);
    const char *rest = strchr(command, ' ');
    g_autofree char *start = g_utf8_substring(
        rest ? rest : "", 0, rest ? MIN(g_utf8_strlen(rest, -1), MOST_CHARACTERS) : 0);
    return g_strconcat(process->name, start, rest && strlen(start) < strlen(rest) ? "..." : "",
                       NULL);
}
