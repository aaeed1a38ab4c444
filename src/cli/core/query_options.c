/* Turns options into a filter. */
#include "cli/core/query_options.h"

#include "util/failure.h"

Filter *query_options_filter(const QueryOptions *options, GError **error)
{
    g_autoptr(Filter) filter = filter_new();
    if ((options->time && !filter_add_time(filter, options->time, error)) ||
        (options->thread && !filter_add_thread(filter, options->thread, error)) ||
        (options->process && !filter_add_process(filter, options->process, error)))
        return NULL;
    for (guint i = 0; options->conditions && i < options->conditions->len; i++)
        if (!filter_add(filter, "--where", options->conditions->pdata[i], error))
            return NULL;
    return g_steal_pointer(&filter);
}

bool parse_path_map(const Option *option, const char *text, GError **error)
{
    return strchr(text, '=')
               ? parse_texts(option, text, error)
               : fail_as(error, FAILURE_MISUSE, "--%s takes OLD=NEW, not '%s'", option->name, text);
}
