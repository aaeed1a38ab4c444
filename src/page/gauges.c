/* Charts of levels, which hold from one reading to the next, summed over the live processes. */
#include "base/search.h"
#include "page/parts.h"
#include "query/scan/derived_heap.h"
#include "query/scan/derived_tasks.h"
#include "query/scan/scan.h"
#include "tables/events.h"
#include "tables/resources.h"
#include "util/id_map.h"

#include <math.h>

enum { STEPS = 4000, MAX_GAUGES = 32 };

typedef struct GaugeKind {
    const Table *table;
    size_t value;
    const char *title; /* NULL: there is a chart for each of the program's counters */
} GaugeKind;

static const GaugeKind kinds[] = {
    {&heap_sizes_table, HEAP_SIZE_BYTES, "Heap"},
    {&resources_table, RESOURCE_RESIDENT, "Resident memory"},
    {&gauges_table, GAUGE_VALUE},
};

/* The readings of one process in one step. */
typedef struct Point {
    uint64_t step;
    uint64_t process;
    uint64_t time; /* of the last */
    double last;
    double highest;
} Point;

typedef struct Gauge {
    const char *title;
    IdMap positions;
    GArray *points;
} Gauge;

static double real_of(const Column *column, uint64_t value)
{
    double real = column->type == COLUMN_F64 ? real_of_bits(value) : (double)value;
    return isfinite(real) ? real : 0;
}

static void add_point(Gauge *gauge, Point point)
{
    uint32_t *position = id_map_slot(&gauge->positions, point.step, (uint32_t)point.process);
    if (!*position)
        *position = g_array_append_val(gauge->points, point)->len;
    Point *known = &g_array_index(gauge->points, Point, *position - 1);
    double highest = MAX(known->highest, point.highest);
    if (point.time >= known->time)
        *known = point;
    known->highest = highest;
}

static void add_ends(Gauge *gauge, Recording *recording, uint64_t step_ns)
{
    g_autoptr(Scan) scan = scan_open(recording, &processes_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        add_point(gauge, (Point){page_time(recording, row[PROCESS_END]) / step_ns + 1,
                                 row[PROCESS_ID], UINT64_MAX});
}

static json_t *sweep(Gauge *gauge, uint64_t step_count)
{
    g_array_sort(gauge->points, compare_leading_key);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    json_t *values = json_array();
    double level = 0;
    guint at = 0;
    for (uint64_t step = 0; step < step_count; step++) {
        double excess = 0;
        for (; at < gauge->points->len; at++) {
            Point *point = &g_array_index(gauge->points, Point, at);
            if (point->step > step)
                break;
            const Point *before = g_hash_table_lookup(latest, GSIZE_TO_POINTER(point->process));
            if (before && before->time == UINT64_MAX)
                continue;
            level += point->last - (before ? before->last : 0);
            excess = MAX(excess, point->highest - point->last);
            g_hash_table_insert(latest, GSIZE_TO_POINTER(point->process), point);
        }
        json_array_append_new(values, json_real(isfinite(level + excess) ? level + excess : 0));
    }
    return values;
}

/* Returns NULL if there are too many. */
static Gauge *gauge_named(GArray *gauges, const char *title)
{
    for (guint i = 0; i < gauges->len; i++)
        if (g_array_index(gauges, Gauge, i).title == title)
            return &g_array_index(gauges, Gauge, i);
    if (gauges->len == MAX_GAUGES)
        return NULL;
    Gauge gauge = {title, .points = g_array_new(false, false, sizeof(Point))};
    return &g_array_index(g_array_append_val(gauges, gauge), Gauge, gauges->len - 1);
}

/* Resident memory is read a few times a second, at the end of an interval, and reads 0 once the
 * process has ended. A reading stands for its interval, and a process with no other has its peak. */
static void place_resident(uint64_t *row, GHashTable *seen)
{
    bool is_first = g_hash_table_add(seen, GSIZE_TO_POINTER(row[RESOURCE_PROCESS]));
    if (is_first && !row[RESOURCE_RESIDENT])
        row[RESOURCE_RESIDENT] = row[RESOURCE_PEAK_RESIDENT];
    if (row[RESOURCE_RESIDENT])
        row[RESOURCE_TIME] -= MIN(row[RESOURCE_TIME], row[RESOURCE_ELAPSED]);
}

static void add_kind(Payload *payload, const Query *query, guint position, const GaugeKind *kind)
{
    Recording *recording = query->recordings->pdata[position];
    const Table *table = kind->table;
    if (!recording_has_table(recording, table))
        return;
    size_t value = kind->value;
    int process = table_column(table, "process");
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint64_t step_ns = page_duration(query) / STEPS + 1;
    g_autoptr(GArray) gauges = g_array_new(false, false, sizeof(Gauge));
    g_autoptr(Scan) scan = scan_open(recording, table, ALL_COLUMNS);
    bool has_room = true;
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        if (table == &resources_table)
            place_resident(row, seen);
        Gauge *gauge = gauge_named(
            gauges, kind->title ? kind->title : recording_string(recording, row[GAUGE_NAME]));
        double real = real_of(&table->columns[value], row[value]);
        uint64_t time = page_time(recording, row[0]);
        if (gauge)
            add_point(gauge, (Point){time / step_ns, row[process], time, real, real});
        has_room &= gauge != NULL;
    }
    if (!has_room)
        page_notice(payload, "The timeline has charts of the first %d counters.", MAX_GAUGES);
    for (guint i = 0; i < gauges->len; i++) {
        Gauge *gauge = &g_array_index(gauges, Gauge, i);
        add_ends(gauge, recording, step_ns);
        uint64_t step_count = page_time(recording, recording->end_time) / step_ns + 1;
        json_array_append_new(json_object_get(payload->document, "gauges"),
                              json_pack("{so so si sI so}", "title", json_printable(gauge->title),
                                        "unit", json_printable(table->columns[value].unit),
                                        "recording", position, "stepNs", (json_int_t)step_ns,
                                        "values", sweep(gauge, step_count)));
        id_map_clear(&gauge->positions);
        g_array_unref(gauge->points);
    }
}

void page_add_gauges(Payload *payload, const Query *query)
{
    json_object_set_new(payload->document, "gauges", json_array());
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
        for (guint i = 0; i < query->recordings->len; i++)
            add_kind(payload, query, i, &kinds[kind]);
}
