/* Makes metrics out of tables. */
#include "query/recorded_metrics.h"

#include "query/scan/run_facts.h"
#include "query/scan/scan.h"
#include "tables/counters.h"
#include "tables/cpu.h"
#include "util/failure.h"

bool recording_has_metric(const Recording *recording, const Metric *metric)
{
    for (const MetricPart *part = metric->parts;
         part < metric->parts + MAX_METRIC_PARTS && part->table; part++) {
        const StoredTable *stored = recording_table(recording, part->table->name);
        if (!recording_has_table(recording, part->table) ||
            (stored && part->weight && table_column(stored->table, part->weight) < 0))
            return false;
    }
    return true;
}

static Metric *make_metric(Recording *recording, const char *name, const Table *table, int weight)
{
    int stack = table_stack_column(table);
    Metric *metric = g_new(Metric, 1);
    *metric = (Metric){
        g_string_chunk_insert_const(recording->text, name),
        table->doc,
        weight < 0 ? "" : table->columns[weight].unit,
        "record it with the same options as the others",
        {{table, stack < 0 ? NULL : table->columns[stack].name,
          weight < 0 ? NULL : table->columns[weight].name}},
    };
    g_autofree char *key = g_strconcat("metric ", name, NULL);
    g_datalist_set_data_full(&recording->caches, key, metric, g_free);
    return metric;
}

static void add_own_metric(Recording *recording, const Table *table, GPtrArray *metrics)
{
    int weight = table_column(table, "weight");
    if (counter_of_table(table) && weight >= 0 && table_column(table, "stack") >= 0)
        g_ptr_array_add(metrics, make_metric(recording, counter_of_table(table), table, weight));
    else if (!g_str_has_prefix(table->name, BUILT_IN_PREFIX) && !built_in_metric(table->name))
        g_ptr_array_add(metrics, make_metric(recording, table->name, table, -1));
}

const GPtrArray *recording_metrics(Recording *recording)
{
    GPtrArray *metrics = g_datalist_get_data(&recording->caches, "metrics");
    if (metrics)
        return metrics;
    metrics = g_ptr_array_new();
    for (const Metric *const *metric = built_in_metrics(); *metric; metric++)
        if (recording_has_metric(recording, *metric))
            g_ptr_array_add(metrics, (void *)*metric);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < recording->tables->len; i++) {
        const Table *table = ((const StoredTable *)recording->tables->pdata[i])->table;
        const char *name = counter_of_table(table) ? counter_of_table(table) : table->name;
        if (g_hash_table_add(seen, (void *)name))
            add_own_metric(recording, table, metrics);
    }
    g_datalist_set_data_full(&recording->caches, "metrics", metrics,
                             (GDestroyNotify)g_ptr_array_unref);
    return metrics;
}

static bool can_be_added_up(const Column *column)
{
    return column->type <= COLUMN_U64 || column->type == COLUMN_DURATION;
}

static const Metric *metric_of_table(Recording *recording, const char *name)
{
    g_autofree char *key = g_strconcat("metric ", name, NULL);
    const Metric *made = g_datalist_get_data(&recording->caches, key);
    g_auto(GStrv) words = g_strsplit(name, ".", 2);
    const Table *table = words[0] ? recording_find_table(recording, words[0]) : NULL;
    if (made || !table)
        return made;
    if (!words[1])
        return make_metric(recording, name, table, -1);
    int column = table_column(table, words[1]);
    return column >= 0 && can_be_added_up(&table->columns[column])
               ? make_metric(recording, name, table, column)
               : NULL;
}

const char *default_metric_name(const GPtrArray *recordings)
{
    const char *name = recording_setting(recordings->pdata[0], "default_metric");
    return name ? name : cpu_metric.name;
}

const Metric *metric_find_in(const GPtrArray *recordings, const char *name, GError **error)
{
    /* An imported recording holds even a built-in metric as a counter. */
    g_autofree char *counter = g_strconcat(COUNTER_TABLE_PREFIX, name, NULL);
    bool is_counter = recordings->len && recording_table(recordings->pdata[0], counter);
    const Metric *found = is_counter ? NULL : built_in_metric(name);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Metric *const *metric = built_in_metrics(); *metric; metric++)
        g_ptr_array_add(known, (void *)(*metric)->name);
    for (guint i = 0; !found && i < recordings->len; i++) {
        const GPtrArray *metrics = recording_metrics(recordings->pdata[i]);
        for (guint j = 0; j < metrics->len; j++) {
            const Metric *metric = metrics->pdata[j];
            if (!g_ptr_array_find_with_equal_func(known, metric->name, g_str_equal, NULL))
                g_ptr_array_add(known, (void *)metric->name);
        }
        found = metric_of_table(recordings->pdata[i], name);
    }
    if (!found)
        fail_unknown(error, "metric", name, known);
    return found;
}
