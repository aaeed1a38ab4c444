/* Reads a table's rows through its shape. */
#include "analysis/timeline/timeline.h"

#include "analysis/timeline/row_names.h"
#include "query/scan/owners.h"

/* A column is -1 where the shape has none. */
typedef struct ShapedReader {
    Recording *recording;
    const RowShape *shape;
    RowNames *names;
    TimeRange range;
    ExtentColumns extents;
    int length;
    int summed;
    int object;
    TimelineVisitor *visit;
    void *context;
} ShapedReader;

typedef struct LevelReader {
    int level;
    int first_level;
    GHashTable *first_times; /* by process; NULL if there is no first level */
    TimelineVisitor *visit;
    void *context;
} LevelReader;

bool timeline_draws(const Table *table)
{
    return table->shape.kind != ROWS_HELPERS && table->shape.kind != ROWS_SAMPLES;
}

char *timeline_title(const Table *table)
{
    if (table->shape.title)
        return g_strdup(table->shape.title);
    char *title = g_strdup(table_short_name(table));
    return g_str_has_prefix(table->name, BUILT_IN_PREFIX) ? g_strdelimit(title, "_", ' ') : title;
}

MetricPart timeline_part(const Table *table)
{
    int stack = table_stack_column(table);
    return (MetricPart){table, stack < 0 ? NULL : table->columns[stack].name};
}

uint64_t timeline_other_columns(const Table *table, const char *stack)
{
    const RowShape *shape = &table->shape;
    uint64_t told = table_has_time(table) ? COLUMN_BIT(0) : 0;
    const char *const names[] = {
        table_owner_column(table, "process") < 0 ? NULL : "process",
        table_owner_column(table, "thread") < 0 ? NULL : "thread",
        stack,
        shape->length,
        shape->summed,
        shape->label.columns[1] ? NULL : shape->label.columns[0],
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        scan_want(table, names[i], &told);
    return table->column_count ? (ALL_COLUMNS >> (MAX_COLUMNS - table->column_count)) & ~told : 0;
}

static uint64_t value_at(const TimelineRow *row, int column)
{
    return column < 0 ? 0 : row->rows->columns[column][row->index];
}

static void visit_events(void *context, const Events *events)
{
    const ShapedReader *reader = context;
    TimelineRow row = {.rows = events->rows};
    for (size_t i = 0; i < events->count; i++) {
        if (!events->weight[i])
            continue;
        row.index = i;
        row.weight = events->weight[i];
        row.time = events->time[i];
        row.extent = extent_at(&reader->extents, events->rows, i);
        row.length = extent_part(row.extent, reader->range, value_at(&row, reader->length));
        row.start = row.time - (reader->shape->ends_at_time ? MIN(row.time, row.length) : 0);
        row.process = (uint32_t)events->process[i];
        row.thread = (uint32_t)events->thread[i];
        row.stack = events->stack[i];
        row.is_sum = value_at(&row, reader->summed);
        row.name = row_names_at(reader->names, events->rows, i);
        row.object = reader->object < 0
                         ? row.name
                         : recording_string(reader->recording, value_at(&row, reader->object));
        reader->visit(reader->context, &row);
    }
}

void timeline_visit(const Query *query, Recording *recording, const MetricPart *part,
                    uint64_t wanted, TimelineVisitor *visit, void *context)
{
    if (!recording_has_table(recording, part->table))
        return;
    const Table *table = query_part_table(part, recording);
    const RowShape *shape = &table->shape;
    g_autoptr(RowNames) names = row_names_new(recording, table, &wanted);
    ShapedReader reader = {
        .recording = recording, .shape = shape, .names = names, .visit = visit, .context = context};
    reader.range = filter_range(query->filter);
    reader.extents = extent_columns_of(recording, table, &wanted);
    reader.length = scan_want(table, shape->length, &wanted);
    reader.summed = scan_want(table, shape->summed, &wanted);
    reader.object = scan_want(table, shape->label.object, &wanted);
    query_visit_part(query, recording, part, EVENT_STACK | EVENT_OWNER | EVENT_TIME, wanted,
                     visit_events, &reader);
}

/* It reads without the filter, since the first row that a filter selects need not be the first. */
static GHashTable *find_first_times(Recording *recording, const Table *table)
{
    GHashTable *times = g_hash_table_new(NULL, NULL);
    uint64_t wanted = COLUMN_BIT(0);
    int process = scan_want(table, "process", &wanted);
    g_autoptr(Scan) scan = scan_open(recording, table, wanted);
    for (uint64_t row[MAX_COLUMNS]; process >= 0 && scan_next_row(scan, row);)
        if (!g_hash_table_contains(times, GSIZE_TO_POINTER(row[process])))
            g_hash_table_insert(times, GSIZE_TO_POINTER(row[process]), GSIZE_TO_POINTER(row[0]));
    return times;
}

/* A level holds from the start of its row. One of 0 marks an end, and holds from the row's time. */
static void visit_level(void *context, const TimelineRow *reading)
{
    const LevelReader *reader = context;
    if (!reading->process)
        return;
    TimelineRow row = *reading;
    row.thread = 0;
    row.length = 0;
    uint64_t level = value_at(&row, reader->level);
    bool is_first = reader->first_times &&
                    g_hash_table_lookup(reader->first_times, GSIZE_TO_POINTER(row.process)) ==
                        GSIZE_TO_POINTER(value_at(&row, 0));
    row.level = !level && is_first ? value_at(&row, reader->first_level) : level;
    if (row.level)
        reader->visit(reader->context, &row);
    if (!level) {
        row.level = 0;
        row.start = row.time;
        reader->visit(reader->context, &row);
    }
}

void timeline_visit_levels(const Query *query, Recording *recording, const Table *table,
                           TimelineVisitor *visit, void *context)
{
    const RowShape *shape = &table->shape;
    g_autoptr(GHashTable) first_times =
        shape->first_level ? find_first_times(recording, table) : NULL;
    uint64_t wanted = 0;
    LevelReader reader = {.first_times = first_times, .visit = visit, .context = context};
    reader.level = scan_want(table, shape->level, &wanted);
    reader.first_level = scan_want(table, shape->first_level, &wanted);
    timeline_visit(query, recording, &(MetricPart){table}, wanted, visit_level, &reader);
}
