/* Finds the series and the metrics that the recordings have. */
#include "page/series.h"
#include "query/path/critical_path.h"
#include "query/recorded_metrics.h"

typedef struct SeriesPlan {
    const Query *query;
    GArray *series;
    json_t *metrics;
    GString *unfit; /* the metrics that the filter does not fit */
} SeriesPlan;

static PageLane lane_of(const Table *table)
{
    if (table->shape.state_group)
        return LANE_STATES;
    if (shape_has_spans(&table->shape))
        return LANE_SPANS;
    return table->shape.kind == ROWS_INSTANTS ? LANE_INSTANTS : LANE_NONE;
}

static size_t add_measure(Series *series, MetricPart part)
{
    for (size_t i = 0; i < series->measure_count; i++) {
        const MetricPart *known = &series->measures[i];
        if (!g_strcmp0(known->weight, part.weight) && !g_strcmp0(known->selector, part.selector) &&
            known->states == part.states)
            return i;
    }
    g_assert(series->measure_count < MAX_MEASURES);
    series->measures[series->measure_count] = part;
    return series->measure_count++;
}

static size_t add_column(Series *series, const char *name)
{
    return series->lane && name && table_column(series->table, name) >= 0
               ? add_measure(series, (MetricPart){.weight = name})
               : MAX_MEASURES;
}

/* Without a stack column, any series of the table will do. */
static guint add_series(SeriesPlan *plan, const Table *table, const char *stack)
{
    bool is_first = true;
    for (guint i = 0; i < plan->series->len; i++) {
        const Series *known = &g_array_index(plan->series, Series, i);
        if (g_str_equal(known->table->name, table->name) &&
            (!stack || !g_strcmp0(known->stack, stack)))
            return i;
        is_first &= !g_str_equal(known->table->name, table->name);
    }
    Series series = {table, stack, is_first ? lane_of(table) : LANE_NONE, .measure_count = 1};
    series.duration = add_column(&series, table->shape.length);
    series.stretch = add_column(&series, table->shape.spread);
    return g_array_append_val(plan->series, series)->len - 1;
}

static bool fits(const Query *query, const Table *table)
{
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        const Table *own = query_part_table(&(MetricPart){table}, recording);
        if (recording_has_table(recording, table) && !query_fits(query, recording, own))
            return false;
    }
    return true;
}

/* As in a report, every recording must have it: one that lacks it would count as a silent zero. */
static bool can_show(SeriesPlan *plan, const Metric *metric)
{
    Query query = *plan->query;
    query.metric = metric;
    if (!query_check(&query, NULL))
        return false;
    for (size_t i = 0; i < MAX_METRIC_PARTS && metric->parts[i].table; i++) {
        if (!fits(&query, metric->parts[i].table)) {
            g_string_append_printf(plan->unfit, "%s%s", plan->unfit->len ? ", " : "", metric->name);
            return false;
        }
    }
    return true;
}

static void add_metric(SeriesPlan *plan, const Metric *metric)
{
    json_t *parts = json_array();
    for (size_t i = 0; i < MAX_METRIC_PARTS && metric->parts[i].table; i++) {
        MetricPart part = metric->parts[i];
        guint series = add_series(plan, part.table, part.stack);
        size_t measure = add_measure(&g_array_index(plan->series, Series, series), part);
        json_array_append_new(parts,
                              json_pack("{si si}", "series", series, "measure", (int)measure));
    }
    json_array_append_new(plan->metrics,
                          json_pack("{so so so so}", "name", json_printable(metric->name), "doc",
                                    json_printable(metric->doc), "unit",
                                    json_printable(metric->unit), "parts", parts));
}

static void add_metrics(SeriesPlan *plan)
{
    const Query *query = plan->query;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const Metric *first = query->metric;
    bool has_chosen = false;
    for (guint i = 0; i < query->recordings->len; i++) {
        const GPtrArray *metrics = recording_metrics(query->recordings->pdata[i]);
        for (guint j = 0; j < metrics->len; j++) {
            const Metric *metric = metrics->pdata[j];
            first = first ? first : metric;
            if (!g_hash_table_add(seen, (void *)metric->name) || !can_show(plan, metric))
                continue;
            add_metric(plan, metric);
            has_chosen |= !query->metric || g_str_equal(metric->name, query->metric->name);
        }
    }
    /* If the filter does not fit this one, reading it makes the failure that says why. */
    if (first && !has_chosen && (query->metric || plan->unfit->len))
        add_metric(plan, first);
}

static void mark_metrics_with_data(json_t *metrics, const json_t *all_series)
{
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        json_t *metric = json_array_get(metrics, i);
        const json_t *parts = json_object_get(metric, "parts");
        bool has_data = false;
        for (size_t j = 0; j < json_array_size(parts); j++) {
            int series = 0;
            int measure = 0;
            json_unpack(json_array_get(parts, j), "{si si}", "series", &series, "measure",
                        &measure);
            const json_t *rows =
                json_object_get(json_array_get(all_series, (size_t)series), "rows");
            has_data |=
                json_is_true(json_array_get(json_object_get(rows, "hasData"), (size_t)measure));
        }
        json_object_set_new(metric, "hasData", json_boolean(has_data));
    }
}

/* With one thread, the critical path is that thread. */
static bool is_worth_a_lane(Recording *recording, const Table *table)
{
    return table != &critical_steps_table || critical_path_may_branch(recording);
}

void page_add_series(Payload *payload, const PageRequest *request, PageIndex *index)
{
    const Query *query = &request->query;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Series));
    g_autoptr(GString) unfit = g_string_new(NULL);
    SeriesPlan plan = {query, all, json_array(), unfit};
    add_metrics(&plan);
    for (guint i = 0; i < query->recordings->len; i++) {
        g_autoptr(GPtrArray) tables = recording_all_tables(query->recordings->pdata[i]);
        for (guint j = 0; j < tables->len; j++)
            if (lane_of(tables->pdata[j]) &&
                is_worth_a_lane(query->recordings->pdata[i], tables->pdata[j]) &&
                fits(query, tables->pdata[j]))
                add_series(&plan, tables->pdata[j], NULL);
    }
    if (unfit->len)
        page_notice(payload,
                    "The filter does not apply to these metrics, so they are left out: %s.",
                    unfit->str);
    json_t *packed = json_array();
    for (guint i = 0; i < all->len; i++)
        json_array_append_new(packed,
                              series_pack(&g_array_index(all, Series, i), payload, query, index));
    mark_metrics_with_data(plan.metrics, packed);
    json_object_set_new(payload->document, "series", packed);
    json_object_set_new(payload->document, "metrics", plan.metrics);
}
