/* Charts of levels, which hold from one reading to the next, summed over the live processes. */
#include "analysis/timeline/timeline.h"
#include "base/search.h"
#include "page/parts.h"
#include "query/filter/term.h"
#include "tables/heap_blocks.h"
#include "tables/tasks.h"
#include "util/id_map.h"

#include <math.h>

enum { STEPS = 4000, MAX_GAUGES = 32 };

/* The readings of one process in one step. */
typedef struct GaugePoint {
    uint64_t step;
    uint64_t process;
    uint64_t time; /* of the last */
    double last;
    double highest;
} GaugePoint;

typedef struct Gauge {
    const char *title;
    IdMap positions;
    GArray *points;
    bool meets_range;
} Gauge;

/* The gauges of one table of one recording: one for each name. */
typedef struct GaugeSet {
    Recording *recording;
    const Column *column;
    uint64_t step_ns;
    TimeRange range;
    GArray *gauges;
    bool has_too_many;
} GaugeSet;

static double real_of(const Column *column, uint64_t value)
{
    double real = column->type == COLUMN_F64 ? real_of_bits(value) : (double)value;
    return isfinite(real) ? real : 0;
}

static void add_point(Gauge *gauge, GaugePoint point)
{
    uint32_t *position = id_map_slot(&gauge->positions, point.step, (uint32_t)point.process);
    if (!*position)
        *position = g_array_append_val(gauge->points, point)->len;
    GaugePoint *known = &g_array_index(gauge->points, GaugePoint, *position - 1);
    double highest = MAX(known->highest, point.highest);
    if (point.time >= known->time)
        *known = point;
    known->highest = highest;
}

static void add_ends(Gauge *gauge, Recording *recording, uint64_t step_ns)
{
    g_autoptr(Scan) scan = scan_open(recording, &processes_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        add_point(gauge, (GaugePoint){page_time(recording, row[PROCESS_END]) / step_ns + 1,
                                      row[PROCESS_ID], UINT64_MAX});
}

/* `shown` is in steps. */
static json_t *sweep(Gauge *gauge, TimeRange shown)
{
    g_array_sort(gauge->points, compare_leading_key);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    json_t *values = json_array();
    double level = 0;
    guint at = 0;
    for (uint64_t step = 0; step < shown.last; step++) {
        double excess = 0;
        for (; at < gauge->points->len; at++) {
            GaugePoint *point = &g_array_index(gauge->points, GaugePoint, at);
            if (point->step > step)
                break;
            const GaugePoint *before =
                g_hash_table_lookup(latest, GSIZE_TO_POINTER(point->process));
            if (before && before->time == UINT64_MAX)
                continue;
            level += point->last - (before ? before->last : 0);
            excess = MAX(excess, point->highest - point->last);
            g_hash_table_insert(latest, GSIZE_TO_POINTER(point->process), point);
        }
        json_array_append_new(
            values,
            json_real(step >= shown.first && isfinite(level + excess) ? level + excess : 0));
    }
    return values;
}

/* Returns NULL if there are too many. */
static Gauge *gauge_named(GArray *gauges, const char *title)
{
    for (guint i = 0; i < gauges->len; i++)
        if (g_str_equal(g_array_index(gauges, Gauge, i).title, title))
            return &g_array_index(gauges, Gauge, i);
    if (gauges->len == MAX_GAUGES)
        return NULL;
    Gauge gauge = {title, .points = g_array_new(false, false, sizeof(GaugePoint))};
    return &g_array_index(g_array_append_val(gauges, gauge), Gauge, gauges->len - 1);
}

static void add_level(void *context, const TimelineRow *row)
{
    GaugeSet *set = context;
    Gauge *gauge = gauge_named(set->gauges, row->name);
    double real = real_of(set->column, row->level);
    uint64_t time = page_time(set->recording, row->start);
    set->has_too_many |= !gauge;
    if (!gauge)
        return;
    add_point(gauge, (GaugePoint){time / set->step_ns, row->process, time, real, real});
    gauge->meets_range |= extent_meets(row->extent, set->range);
}

/* The heap is that of the blocks that the conditions select. */
static void read_selected_heap(GaugeSet *set, const Query *query)
{
    g_autoptr(Scan) scan = query_scan_heap_sizes(query, set->recording);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        add_level(set,
                  &(TimelineRow){.extent.start = page_time(set->recording, row[HEAP_SIZE_TIME]),
                                 .start = row[HEAP_SIZE_TIME],
                                 .process = (uint32_t)row[HEAP_SIZE_PROCESS],
                                 .name = heap_sizes_table.shape.label.fallback,
                                 .level = row[HEAP_SIZE_BYTES]});
}

/* A level in the range may have been set before it, so only the conditions apply. Returns false if they do
 * not fit the table. */
static bool read_levels(GaugeSet *set, Query query, const Table *table)
{
    g_autoptr(Filter) conditions = query.filter = filter_copy(query.filter);
    conditions->range = ALL_TIME;
    if (table == &heap_sizes_table && filter_has_conditions(conditions) &&
        query_fits(&query, set->recording, &heap_blocks_table))
        read_selected_heap(set, &query);
    else if (query_fits(&query, set->recording, table))
        timeline_visit_levels(&query, set->recording, table, add_level, set);
    else
        return false;
    return true;
}

/* A name that the program gave stays as it is, and one of kymo's own gets a capital. */
static json_t *title_of(const Gauge *gauge, const Table *table)
{
    g_autofree char *title = g_strdup(gauge->title);
    if (gauge->title == table->shape.label.fallback)
        title[0] = g_ascii_toupper(title[0]);
    return json_printable(title);
}

static void add_table(Payload *payload, const Query *query, guint position, const Table *table)
{
    Recording *recording = query->recordings->pdata[position];
    uint64_t step_ns = page_duration(query) / STEPS + 1;
    g_autoptr(GArray) gauges = g_array_new(false, false, sizeof(Gauge));
    TimeRange range = filter_range(query->filter);
    GaugeSet set = {recording, &table->columns[table_column(table, table->shape.level)], step_ns,
                    range, gauges};
    if (recording_has_table(recording, table) && !read_levels(&set, *query, table) && !position)
        page_notice(payload,
                    "The filter does not apply to %s, so the timeline has no chart of them.",
                    table_short_name(table));
    if (set.has_too_many)
        page_notice(payload, "The timeline has charts of the first %d %s.", MAX_GAUGES,
                    table_short_name(table));
    for (guint i = 0; i < gauges->len; i++) {
        Gauge *gauge = &g_array_index(gauges, Gauge, i);
        add_ends(gauge, recording, step_ns);
        uint64_t end = MIN(page_time(recording, recording->end_time), range.last);
        TimeRange steps = {range.first / step_ns, end / step_ns + 1};
        if (gauge->meets_range)
            json_array_append_new(json_object_get(payload->document, "gauges"),
                                  json_pack("{so so si sI so}", "title", title_of(gauge, table),
                                            "unit", json_printable(set.column->unit), "recording",
                                            position, "stepNs", (json_int_t)step_ns, "values",
                                            sweep(gauge, steps)));
        id_map_clear(&gauge->positions);
        g_array_unref(gauge->points);
    }
}

void page_add_gauges(Payload *payload, const Query *query)
{
    json_object_set_new(payload->document, "gauges", json_array());
    for (const Table *const *declared = built_in_tables(); *declared; declared++) {
        for (guint i = 0; (*declared)->shape.kind == ROWS_LEVELS && i < query->recordings->len;
             i++) {
            const Recording *recording = query->recordings->pdata[i];
            const Table *table = query_part_table(&(MetricPart){*declared}, recording);
            if (table->shape.kind == ROWS_LEVELS)
                add_table(payload, query, i, table);
        }
    }
}
