/* Turns options into a filter. */
#include "cli/query_options.h"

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
