/* Chooses metrics and tables by what the recordings have, and by what the filter fits. */
#include "export/core/selection.h"

#include "query/recorded_metrics.h"
#include "query/scan/derived_tasks.h"
#include "tables/run.h"
#include "util/failure.h"

static gboolean has_name(const void *metric, const void *name)
{
    return g_str_equal(((const Metric *)metric)->name, name);
}

/* An imported recording has a table of its own for a metric that others have built in. */
static const Metric *own_metric(Recording *recording, const Metric *metric)
{
    GPtrArray *own = (GPtrArray *)recording_metrics(recording);
    guint index;
    if (g_ptr_array_find_with_equal_func(own, metric->name, has_name, &index))
        return own->pdata[index];
    return recording_has_metric(recording, metric) ? metric : NULL;
}

static GPtrArray *recorded_by_any(const Query *query)
{
    GPtrArray *all = g_ptr_array_new();
    const char *usual = default_metric_name(query->recordings);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < query->recordings->len; i++) {
        const GPtrArray *own = recording_metrics(query->recordings->pdata[i]);
        for (guint j = 0; j < own->len; j++)
            if (g_hash_table_add(seen, (void *)((const Metric *)own->pdata[j])->name))
                g_ptr_array_insert(all, has_name(own->pdata[j], usual) ? 0 : -1, own->pdata[j]);
    }
    return all;
}

static bool fits_everywhere(const Query *query, const Metric *metric)
{
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        const Metric *own = own_metric(recording, metric);
        if (!own)
            recording_warn(recording, "has no data for the metric '%s'", metric->name);
        for (size_t j = 0; own && j < MAX_METRIC_PARTS && own->parts[j].table; j++)
            if (!is_table_selected(query, recording, query_part_table(&own->parts[j], recording)))
                return false;
    }
    return true;
}

/* Lets the filter itself say what is wrong with it. */
static bool fail_filter(const Query *query, Recording *recording, const Table *table,
                        GError **error)
{
    scan_close(query_scan(query, recording, table, 0));
    return query_succeeded(query, error) &&
           fail(error, "%s: has nothing that the filter applies to", recording->path);
}

GPtrArray *selected_metrics(const Query *query, GError **error)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    if (query->metric) {
        g_ptr_array_add(chosen, (void *)query->metric);
        return g_steal_pointer(&chosen);
    }
    g_autoptr(GPtrArray) all = recorded_by_any(query);
    const Metric *unfit = NULL;
    for (guint i = 0; i < all->len; i++) {
        const Metric *metric = all->pdata[i];
        if (table_is_analysis(metric->parts[0].table))
            continue;
        if (metric->parts[0].stack && fits_everywhere(query, metric))
            g_ptr_array_add(chosen, (void *)metric);
        else if (metric->parts[0].stack && !unfit)
            unfit = metric;
    }
    if (chosen->len)
        return g_steal_pointer(&chosen);
    Recording *first = query->recordings->pdata[0];
    if (unfit)
        fail_filter(query, first, query_part_table(unfit->parts, first), error);
    else
        fail(error, "%s: has no metric with stacks; record it again", first->path);
    return NULL;
}

void visit_selected(const Query *query, const Metric *metric, Recording *recording,
                    EventVisitor *visit, void *context)
{
    metric = metric == query->metric ? metric : own_metric(recording, metric);
    for (size_t i = 0; metric && i < MAX_METRIC_PARTS && metric->parts[i].table; i++) {
        PartVisit part = {context, recording, query_part_table(&metric->parts[i], recording)};
        query_visit_part(query, recording, &metric->parts[i], EVENT_STACK | EVENT_OWNER,
                         ALL_COLUMNS, visit, &part);
    }
}

static bool fits(const Query *query, Recording *recording, const Table *table)
{
    return filter_is_empty(query->filter) || query_fits(query, recording, table);
}

bool is_table_selected(const Query *query, Recording *recording, const Table *table)
{
    if (fits(query, recording, table))
        return true;
    const StoredTable *stored = recording_table(recording, table->name);
    if (!stored || stored->row_count)
        recording_warn(recording, "the filter does not apply to %s, so that is left out",
                       table->name);
    return false;
}

bool check_filter_fits(const Query *query, GError **error)
{
    Recording *holder = NULL;
    const Table *unfit = NULL;
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        g_autoptr(GPtrArray) tables = recording_data_tables(recording);
        for (guint j = 0; j < tables->len; j++) {
            if (!is_event_table(tables->pdata[j]))
                continue;
            if (fits(query, recording, tables->pdata[j]))
                return true;
            holder = unfit ? holder : recording;
            unfit = unfit ? unfit : tables->pdata[j];
        }
    }
    return !unfit || fail_filter(query, holder, unfit, error);
}

bool is_event_table(const Table *table)
{
    const Table *const facts[] = {&processes_table,     &threads_table, &process_events_table,
                                  &thread_events_table, &losses_table,  &warnings_table,
                                  &outcome_table};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (g_str_equal(table->name, facts[i]->name))
            return false;
    return !table->is_dictionary && (table_has_time(table) || table_stack_column(table) >= 0);
}

bool fail_metric(const Query *query, const char *format, bool (*holds)(const Metric *metric),
                 GError **error)
{
    g_autoptr(GPtrArray) all = recorded_by_any(query);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < all->len; i++)
        if (holds(all->pdata[i]))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   ((const Metric *)all->pdata[i])->name);
    return fail_as(error, FAILURE_MISUSE,
                   "%s cannot hold the metric '%s'; of those recorded, it holds %s", format,
                   query->metric->name, names->len ? names->str : "none");
}
