/* Reads a metric's tables as batches of weighted events. */
#include "query/query.h"

#include "query/recorded_metrics.h"
#include "query/scan/derived_heap.h"
#include "query/scan/run_facts.h"
#include "query/scan/runs.h"
#include "tables/counts.h"
#include "util/failure.h"

/* A table is in a run's files only from its first use on, so the earlier ones truly have no rows. */
static bool has_data(const Query *query, Recording *recording, const Table *table)
{
    /* A file that was cut before its first schema has no tables, and says so in a warning. */
    if (!recording->tables->len)
        return true;
    /* Counts may come from one build of a program, and everything else from another. */
    bool goes_with_any = table == &counts_table || recording_has_only_counts(recording);
    for (guint i = 0; i <= query->recordings->len; i++) {
        Recording *other = i ? query->recordings->pdata[i - 1] : recording;
        if ((!i || goes_with_any || recordings_share_run(recording, other)) &&
            (table ? recording_has_table(other, table)
                   : recording_has_metric(other, query->metric)))
            return true;
    }
    return false;
}

static bool has_metric_named(Recording *recording, const char *name)
{
    const GPtrArray *metrics = recording_metrics(recording);
    for (guint i = 0; i < metrics->len; i++)
        if (g_str_equal(((const Metric *)metrics->pdata[i])->name, name))
            return true;
    return false;
}

bool query_check(const Query *query, GError **error)
{
    const Metric *metric = query->metric;
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        if (has_data(query, recording, NULL))
            continue;
        if (has_metric_named(recording, metric->name))
            return fail(error,
                        "%s: holds the metric '%s' in another form than the first file, as only "
                        "one of them was imported; give one at a time",
                        recording->path, metric->name);
        return fail(error, "%s: has no data for the metric '%s'; %s", recording->path, metric->name,
                    metric->remedy);
    }
    return true;
}

bool query_check_table(const Query *query, const Table *table, const char *remedy, GError **error)
{
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        if (!has_data(query, recording, table))
            return fail(error, "%s: has no table %s; %s", recording->path, table->name, remedy);
    }
    return true;
}

bool query_succeeded(const Query *query, GError **error)
{
    if (!query->filter || !query->filter->failure)
        return true;
    g_propagate_error(error, g_error_copy(query->filter->failure));
    return false;
}

bool query_fits(const Query *query, Recording *recording, const Table *table)
{
    return filter_fits(query->filter, recording, table, &query->style);
}

Scan *query_scan(const Query *query, Recording *recording, const Table *table, uint64_t wanted)
{
    return filter_scan(query->filter, recording, table, NULL, &query->style, wanted);
}

Scan *query_scan_heap_sizes(const Query *query, Recording *recording)
{
    if (filter_is_empty(query->filter))
        return scan_open(recording, &heap_sizes_table, ALL_COLUMNS);
    g_autoptr(Scan) blocks = query_scan(query, recording, &heap_blocks_table,
                                        COLUMN_BIT(BLOCK_PROCESS) | COLUMN_BIT(BLOCK_EVENT));
    return heap_sizes_of_blocks(recording, blocks);
}

/* The files of a run, a job or a fleet mostly have the same warnings, and each is told once. */
static GPtrArray *recordings_warnings(const Query *query)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) first_paths = g_ptr_array_new();
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        g_autoptr(GPtrArray) caveats = g_ptr_array_new_with_free_func(g_free);
        if (query->metric)
            table_add_caveats(query->metric->parts[0].table, recording, caveats);
        g_autoptr(GPtrArray) warnings = recording_all_warnings(recording);
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        g_ptr_array_extend(own, warnings, NULL, NULL);
        g_ptr_array_extend(own, caveats, NULL, NULL);
        for (guint j = 0; j < own->len; j++) {
            guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, own->pdata[j]));
            if (!g_hash_table_insert(counts, g_strdup(own->pdata[j]), GUINT_TO_POINTER(count + 1)))
                continue;
            g_ptr_array_add(all, g_strdup(own->pdata[j]));
            g_ptr_array_add(first_paths, recording->path);
        }
    }
    for (guint i = 0; query->recordings->len > 1 && i < all->len; i++) {
        g_autofree char *text = all->pdata[i];
        const char *path = first_paths->pdata[i];
        guint others = GPOINTER_TO_UINT(g_hash_table_lookup(counts, text)) - 1;
        all->pdata[i] = others ? g_strdup_printf("%s and %u more: %s", path, others, text)
                               : g_strconcat(path, ": ", text, NULL);
    }
    return all;
}

GPtrArray *query_warnings(const Query *query)
{
    GPtrArray *all = recordings_warnings(query);
    if (query->filter && query->filter->was_used && !query->filter->has_selected)
        g_ptr_array_add(all, g_strdup("no event passes the filter; --by with one of its columns "
                                      "lists the values that there are"));
    return all;
}

const Table *query_part_table(const MetricPart *part, const Recording *recording)
{
    const StoredTable *stored = recording_table(recording, part->table->name);
    return stored ? stored->table : part->table;
}

/* The columns of a part, each -1 if it is not read. */
typedef struct PartColumns {
    int weight;
    int selector;
    int stack;
    int process;
    int thread;
    int stretch;
} PartColumns;

enum { ZEROES, WEIGHTS, TIMES, STRETCHES, MADE_COLUMNS };

static const uint64_t *weights_of(const MetricPart *part, PartColumns at, const RowBuffer *rows,
                                  uint64_t *made)
{
    if (at.weight >= 0 && at.selector < 0)
        return rows->columns[at.weight];
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t state = at.selector < 0 ? 0 : rows->columns[at.selector][i];
        bool is_selected = at.selector < 0 || (state < 64 && part->states >> state & 1);
        made[i] = is_selected * (at.weight < 0 ? 1 : rows->columns[at.weight][i]);
    }
    return made;
}

static void clip_events(Events *events, const ExtentColumns *extents, TimeRange range,
                        bool is_spread, uint64_t *const *made)
{
    for (size_t i = 0; i < events->count; i++) {
        Extent extent = extent_at(extents, events->rows, i);
        Extent inside = extent_clip(extent, range);
        made[WEIGHTS][i] =
            is_spread ? extent_part(extent, range, events->weight[i]) : events->weight[i];
        made[TIMES][i] =
            extents->origin + inside.start + (extents->ends_at_time ? inside.length : 0);
        made[STRETCHES][i] = events->stretch[i] ? inside.length : 0;
    }
    events->weight = made[WEIGHTS];
    events->time = made[TIMES];
    events->stretch = made[STRETCHES];
}

void query_visit_part(const Query *query, Recording *recording, const MetricPart *part,
                      EventFields fields, uint64_t wanted, EventVisitor *visit, void *context)
{
    if (part->table == &heap_peak_table && !runs_has_peak(query->recordings, recording))
        return;
    const Table *table = query_part_table(part, recording);
    bool has_time = fields & EVENT_TIME && table_has_time(table);
    wanted |= has_time ? COLUMN_BIT(0) : 0;
    bool are_spans = part_has_spans(part);
    PartColumns at;
    at.weight = scan_want(table, part->weight, &wanted);
    at.selector = scan_want(table, part->selector, &wanted);
    at.stack = scan_want(table, fields & EVENT_STACK ? part->stack : NULL, &wanted);
    at.process = scan_want(table, fields & EVENT_OWNER ? "process" : NULL, &wanted);
    at.thread = scan_want(table, fields & EVENT_OWNER ? "thread" : NULL, &wanted);
    at.stretch = scan_want(table, has_time && are_spans ? table->shape.spread : NULL, &wanted);
    ExtentColumns extents = {.length = -1};
    if (filter_has_range(query->filter))
        extents = extent_columns_of(recording, table, &wanted);

    RowBuffer made = {.column_count = MADE_COLUMNS};
    g_autoptr(Scan) scan =
        filter_scan(query->filter, recording, table, part->stack, &query->style, wanted);
    for (const RowBuffer *rows; (rows = scan_next(scan));) {
        row_buffer_reserve(&made, rows->count);
        uint64_t *const *columns = rows->columns;
        const uint64_t *zeroes = made.columns[ZEROES];
        Events events = {
            .count = rows->count,
            .weight = weights_of(part, at, rows, made.columns[WEIGHTS]),
            .stack = at.stack < 0 ? zeroes : columns[at.stack],
            .process = at.process < 0 ? zeroes : columns[at.process],
            .thread = at.thread < 0 ? zeroes : columns[at.thread],
            .time = has_time ? columns[0] : zeroes,
            .are_spans = are_spans,
            .stretch = at.stretch < 0 ? zeroes : columns[at.stretch],
            .rows = rows,
        };
        if (extents.length >= 0)
            clip_events(&events, &extents, query->filter->range, column_is_spread(table, at.weight),
                        made.columns);
        visit(context, &events);
    }
    row_buffer_clear(&made);
}

void query_visit(const Query *query, Recording *recording, EventFields fields, EventVisitor *visit,
                 void *context)
{
    for (size_t i = 0; i < MAX_METRIC_PARTS && query->metric->parts[i].table; i++)
        query_visit_part(query, recording, &query->metric->parts[i], fields, 0, visit, context);
}

typedef struct StackWeights {
    uint64_t *weights;
    size_t count;
} StackWeights;

static void add_by_stack(void *context, const Events *events)
{
    const StackWeights sums = *(const StackWeights *)context;
    const Events batch = *events;
    for (size_t i = 0; i < batch.count; i++)
        sums.weights[batch.stack[i] < sums.count ? batch.stack[i] : 0] += batch.weight[i];
}

uint64_t *query_stack_weights(const Query *query, Recording *recording)
{
    size_t count = recording_stacks(recording)->stacks->len;
    StackWeights sums = {g_new0(uint64_t, count), count};
    query_visit(query, recording, EVENT_STACK, add_by_stack, &sums);
    return sums.weights;
}
