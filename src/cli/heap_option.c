/* Parses the interval between heap samples. */
#include "cli/heap_option.h"

#include "format/failure.h"

bool parse_heap_interval(const Option *option, const char *text, GError **error)
{
    char *end = "";
    double bytes = text ? (double)g_ascii_strtoull(text, &end, 10) : 1;
    char suffix = g_ascii_tolower(*end);
    if (suffix == 'k' || suffix == 'm') {
        bytes *= suffix == 'k' ? 1 << 10 : 1 << 20;
        end++;
    }
    if (*end || bytes < option->least || bytes > option->most)
        return fail_as(error, FAILURE_MISUSE,
                       "--%s takes a number of bytes from 1 to 1024M, such as 512k, not '%s'",
                       option->name, text);
    *(int *)option->target = (int)bytes;
    return true;
}
