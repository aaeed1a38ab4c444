/* Matches what a user has typed against a full name. */
#include "util/short_names.h"

#include <glib.h>

const char *path_tail(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_ends_with(const char *path, const char *tail)
{
    if (!*tail || !g_str_has_suffix(path, tail))
        return false;
    size_t start = strlen(path) - strlen(tail);
    return start == 0 || path[start - 1] == '/';
}

bool image_has_name(const char *path, const char *name)
{
    const char *file = path_tail(path);
    if (path_ends_with(path, name))
        return true;
    if (!*name || !g_str_has_prefix(file, name))
        return false;
    const char *rest = file + strlen(name);
    return *rest == '.' || (*rest == '-' && g_ascii_isdigit(rest[1]));
}

/* Returns what follows the bracket that closes the one at `text`, or NULL if none does. */
static const char *past_brackets(const char *text, char close)
{
    char open = *text;
    for (int depth = 0; *text; text++)
        if (!(depth += (*text == open) - (*text == close)))
            return text + 1;
    return NULL;
}

bool function_is_called(const char *function, const char *name)
{
    if (!*name)
        return false;
    while (function && (*name || *function)) {
        if (*function == *name) {
            function++;
            name++;
        } else if (*function == '<' || g_str_has_prefix(function, "[abi:")) {
            function = past_brackets(function, *function == '<' ? '>' : ']');
        } else {
            /* What is declared inside a function, such as a lambda, is another function. */
            const char *rest = !*name && *function == '(' ? past_brackets(function, ')') : NULL;
            return rest && !strstr(rest, "::");
        }
    }
    return function;
}
