/* Passes the timeline's rows through the sorter. */
#include "export/core/sorted_timeline.h"

#include "analysis/timeline/timeline.h"
#include "export/core/selection.h"
#include "export/core/text.h"
#include "query/scan/owners.h"
#include "query/scan/runs.h"
#include "util/sorter.h"

#include <math.h>

typedef struct HeldRow {
    uint64_t weight;
    const char *name;
    uint32_t call;
    char fields[];
} HeldRow;

/* One table of one recording, on its way in. */
typedef struct TableFeed {
    SortedTimeline *timeline;
    Recording *recording;
    uint32_t run_index;
    Track track;
    uint32_t track_ids[2]; /* for plain rows and for sums; each is 1 too high */
} TableFeed;

SortedTimeline *sorted_timeline_new(const Query *query, const char *key_prefix)
{
    SortedTimeline *timeline = g_new(SortedTimeline, 1);
    *timeline = (SortedTimeline){
        .catalog = catalog_new(&query->style),
        .tracks = g_ptr_array_new_with_free_func(g_free),
        .realtime_ns = UINT64_MAX,
        .key_prefix = key_prefix,
        .query = query,
        .sorter = sorter_new(),
        .threads = g_ptr_array_new_with_free_func(g_free),
        .taken_pids = g_hash_table_new(NULL, NULL),
        .fields = g_string_new(NULL),
    };
    g_ptr_array_add(timeline->tracks, g_memdup2(&(Track){ROWS_SAMPLES}, sizeof(Track)));
    for (guint i = 0; i < query->recordings->len; i++) {
        const Recording *recording = query->recordings->pdata[i];
        timeline->realtime_ns = MIN(timeline->realtime_ns, recording->file->header.realtime_ns);
    }
    return timeline;
}

void sorted_timeline_free(SortedTimeline *timeline)
{
    catalog_free(timeline->catalog);
    g_ptr_array_unref(timeline->tracks);
    sorter_free(timeline->sorter);
    g_ptr_array_unref(timeline->threads);
    id_map_clear(&timeline->thread_ids);
    id_map_clear(&timeline->shown_pids);
    g_hash_table_unref(timeline->taken_pids);
    g_string_free(timeline->fields, true);
    g_free(timeline);
}

static uint32_t shown_pid(const TableFeed *feed, uint32_t process)
{
    SortedTimeline *timeline = feed->timeline;
    uint32_t pid = (uint32_t)recording_process(feed->recording, process)->system_id;
    uint32_t *shown = id_map_slot(&timeline->shown_pids, pid, feed->run_index);
    if (!*shown)
        *shown = pid && g_hash_table_add(timeline->taken_pids, GUINT_TO_POINTER(pid))
                     ? pid
                     : FIRST_MADE_UP_ID + (uint32_t)timeline->shown_pids.count;
    return *shown;
}

static uint64_t thread_index(const TableFeed *feed, uint32_t process, uint32_t thread)
{
    SortedTimeline *timeline = feed->timeline;
    uint32_t *id =
        id_map_slot(&timeline->thread_ids, (uint64_t)process << 32 | thread, feed->run_index);
    if (!*id) {
        ShownThread shown = {feed->recording, process, thread, shown_pid(feed, process)};
        g_ptr_array_add(timeline->threads, g_memdup2(&shown, sizeof shown));
        *id = timeline->threads->len;
    }
    return *id - 1;
}

static gboolean is_same_track(const void *left_pointer, const void *right_pointer)
{
    const Track *left = left_pointer;
    const Track *right = right_pointer;
    return left->kind == right->kind && left->has_sums == right->has_sums &&
           (left->kind == ROWS_SAMPLES || g_str_equal(left->table->name, right->table->name));
}

static uint64_t track_index(TableFeed *feed, bool is_summed)
{
    if (!feed->track_ids[is_summed]) {
        GPtrArray *tracks = feed->timeline->tracks;
        Track track = feed->track;
        track.has_sums = is_summed;
        guint index = tracks->len;
        if (!g_ptr_array_find_with_equal_func(tracks, &track, is_same_track, &index))
            g_ptr_array_add(tracks, g_memdup2(&track, sizeof track));
        feed->track_ids[is_summed] = index + 1;
    }
    return feed->track_ids[is_summed] - 1;
}

static void append_field(const TableFeed *feed, int index, uint64_t value)
{
    SortedTimeline *timeline = feed->timeline;
    const Column *column = &feed->track.table->columns[index];
    GString *out = timeline->fields;
    g_string_append(out, out->len ? "," : "");
    gssize key_start = (gssize)out->len + 1;
    append_json_text(out, feed->track.kind == ROWS_LEVELS ? "value" : column->name);
    g_string_append_c(g_string_insert(out, key_start, timeline->key_prefix), ':');
    if (column->type == COLUMN_STRING) {
        append_json_text(out, recording_string(feed->recording, value));
    } else if (column->type == COLUMN_ENUM) {
        append_json_text(out, column_state_name(column, value));
    } else if (column->type == COLUMN_STACK) {
        g_autofree char *text = stack_text(&timeline->query->style, feed->recording, value);
        append_json_text(out, value ? text : "");
    } else if (column->type == COLUMN_ADDRESS) {
        g_string_append_printf(out, "\"0x%" G_GINT64_MODIFIER "x\"", value);
    } else if (column->type == COLUMN_F64 && !isfinite(real_of_bits(value))) {
        g_string_append(out, "null");
    } else {
        append_number(out, feed->recording, column, value);
    }
}

/* The viewers have no place for the unit of a level but its name. */
static const char *shown_name(const TableFeed *feed, const TimelineRow *row)
{
    const Track *track = &feed->track;
    const char *unit = track->kind == ROWS_LEVELS
                           ? track->table->columns[__builtin_ctzll(track->fields)].unit
                           : "";
    if (!*unit)
        return row->name;
    g_autofree char *name = g_strconcat(row->name, " (", unit, ")", NULL);
    return g_string_chunk_insert_const(feed->recording->text, name);
}

static void add_row(void *context, const TimelineRow *row)
{
    TableFeed *feed = context;
    SortedTimeline *timeline = feed->timeline;
    RowKind kind = feed->track.kind;
    GString *fields = g_string_truncate(timeline->fields, 0);
    for (uint64_t rest = feed->track.fields; rest; rest &= rest - 1) {
        int column = __builtin_ctzll(rest);
        append_field(feed, column,
                     kind == ROWS_LEVELS ? row->level : row->rows->columns[column][row->index]);
    }

    bool is_weight = kind == ROWS_SAMPLES;
    uint64_t group = thread_index(feed, row->process, row->thread) << 32 |
                     track_index(feed, row->is_sum && !is_weight);
    const FileHeader *header = &feed->recording->file->header;
    uint64_t since_start =
        row->time ? (is_weight ? row->time : row->start) - header->monotonic_ns : 0;
    int64_t time = (int64_t)(header->realtime_ns - timeline->realtime_ns + since_start);
    HeldRow *held = sorter_add(timeline->sorter, group, (uint64_t)MAX(time, 0),
                               offsetof(HeldRow, fields) + fields->len + 1);
    held->weight = is_weight ? row->weight : row->length;
    held->name = shown_name(feed, row);
    held->call = 0;
    if (is_weight || row->stack) {
        uint32_t stack = catalog_add(timeline->catalog, feed->recording, row->stack);
        held->call = catalog_stack(timeline->catalog, stack)->call;
    }
    memcpy(held->fields, fields->str, fields->len + 1);
}

static void add_track(SortedTimeline *timeline, guint index, const MetricPart *part, Track track)
{
    const Query *query = timeline->query;
    Recording *recording = query->recordings->pdata[index];
    TableFeed feed = {timeline, recording, runs_first_position(query->recordings, index), track};
    if (track.kind == ROWS_LEVELS)
        timeline_visit_levels(query, recording, track.table, add_row, &feed);
    else
        timeline_visit(query, recording, part, track.fields, add_row, &feed);
}

/* Rows that are not drawn by themselves are spans or instants when a metric asks for them. */
static void add_rows(SortedTimeline *timeline, guint index, const MetricPart *part)
{
    const Table *table = query_part_table(part, timeline->query->recordings->pdata[index]);
    const RowShape *shape = &table->shape;
    Track track = {shape->kind, .table = table, .name = table_short_name(table),
                   .fields = timeline_other_columns(table, part->stack)};
    if (!timeline_draws(table))
        track.kind = shape->length ? ROWS_SPANS : ROWS_INSTANTS;
    if (track.kind == ROWS_LEVELS)
        track.fields = COLUMN_BIT(table_column(table, shape->level));
    add_track(timeline, index, part, track);
}

void sorted_timeline_add_weights(SortedTimeline *timeline, const MetricPart *part)
{
    for (guint i = 0; i < timeline->query->recordings->len; i++)
        add_track(timeline, i, part, (Track){ROWS_SAMPLES});
}

void sorted_timeline_add_rows(SortedTimeline *timeline, const MetricPart *part)
{
    for (guint i = 0; i < timeline->query->recordings->len; i++)
        add_rows(timeline, i, part);
}

void sorted_timeline_add_events(SortedTimeline *timeline)
{
    const Query *query = timeline->query;
    for (guint i = 0; i < query->recordings->len; i++) {
        Recording *recording = query->recordings->pdata[i];
        g_autoptr(GPtrArray) tables = recording_data_tables(recording);
        for (guint j = 0; j < tables->len; j++) {
            MetricPart part = timeline_part(tables->pdata[j]);
            if (timeline_draws(part.table) && is_table_selected(query, recording, part.table))
                add_rows(timeline, i, &part);
        }
    }
}

bool sorted_timeline_next(SortedTimeline *timeline, SortedRow *row)
{
    const SortedItem *sorted = sorter_next(timeline->sorter);
    if (!sorted)
        return false;
    const HeldRow *held = (const void *)sorted->words;
    *row = (SortedRow){timeline->threads->pdata[sorted->group >> 32],
                       timeline->tracks->pdata[(uint32_t)sorted->group],
                       sorted->time,
                       held->weight,
                       held->call,
                       held->name,
                       held->fields};
    return true;
}

bool sorted_timeline_succeeded(const SortedTimeline *timeline, GError **error)
{
    return query_succeeded(timeline->query, error) && sorter_succeeded(timeline->sorter, error);
}

const char *shown_thread_name(const ShownThread *thread)
{
    return thread->thread_id ? recording_thread(thread->recording, thread->thread_id)->name
                             : "[no thread]";
}

char *shown_process_name(const SortedTimeline *timeline, const ShownThread *thread)
{
    const char *name = thread->process_id
                           ? recording_process(thread->recording, thread->process_id)->name
                           : "[all]";
    return timeline->query->recordings->len > 1
               ? g_strdup_printf("%s (%s)", name, thread->recording->origin)
               : g_strdup(name);
}
