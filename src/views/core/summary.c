/* Gathers the parts of a summary from the views. */
#include "views/core/summary.h"

#include "query/recorded_metrics.h"

enum { TOP_ROWS = 8 };

static void clear_part(void *pointer)
{
    SummaryPart *part = pointer;
    g_free(part->line);
    g_clear_pointer(&part->rows, result_free);
}

static GPtrArray *list_of(Recording *recording)
{
    GPtrArray *recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    return recordings;
}

Summary *summary_new(Recording *recording, const View *const *views, size_t count)
{
    Summary *summary = g_new(Summary, 1);
    *summary = (Summary){recording, run_load_of(recording),
                         g_array_new(false, false, sizeof(SummaryPart))};
    g_array_set_clear_func(summary->parts, clear_part);
    g_autoptr(GPtrArray) recordings = list_of(recording);
    for (SummarySection section = SUMMARY_FINDINGS; section <= SUMMARY_OTHER; section++)
        for (size_t i = 0; i < count; i++)
            if (views[i]->summarize && views[i]->section == section &&
                view_is_called_for(views[i], &(Query){recordings}))
                views[i]->summarize(views[i], summary);
    return summary;
}

void summary_free(Summary *summary)
{
    g_array_unref(summary->parts);
    g_free(summary);
}

void summary_add_rows(const View *view, Summary *summary)
{
    summary_add_view(view, summary, (ViewRequest){.max_rows = TOP_ROWS});
}

void summary_add_view(const View *view, Summary *summary, ViewRequest request)
{
    g_autoptr(GPtrArray) recordings = list_of(summary->recording);
    const Metric *metric = metric_find_in(recordings, view_metric_name(view, recordings), NULL);
    request.query = (Query){recordings, metric};
    g_autoptr(Result) rows = view_run(view, &request, NULL);
    if (rows && result_row_count(rows))
        g_array_append_vals(summary->parts, &(SummaryPart){.rows = g_steal_pointer(&rows)}, 1);
}

void summary_add_line(Summary *summary, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SummaryPart part = {label, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(summary->parts, part);
}
