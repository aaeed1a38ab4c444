/* Decides what each table is on a timeline, and passes its rows through the sorter. */
#include "export/core/timeline.h"

#include "export/core/selection.h"
#include "export/core/text.h"
#include "query/scan/owners.h"
#include "query/scan/runs.h"
#include "util/sorter.h"

#include <math.h>

typedef struct Level {
    const char *table;
    const char *column;
    const char *name; /* or NULL: each row has one */
} Level;

static const Level levels[] = {
    {"kymo_counters", "value"},
    {"kymo_resources", "resident", "resident memory (bytes)"},
    {"kymo_heap_sizes", "bytes", "heap (bytes)"},
};

typedef struct Item {
    uint64_t weight;
    const char *name;
    uint32_t call;
    char fields[];
} Item;

/* One table of one recording, on its way in. Columns are -1 where it has none. */
typedef struct Feed {
    Timeline *timeline;
    Recording *recording;
    uint32_t run_index;
    Track track;
    const char *name;
    bool has_stack;
    int name_column;
    int length_column;
    int summed_column;
    int level_column;
    uint32_t track_ids[2]; /* for plain and summed rows; each is 1 too high */
} Feed;

Timeline *timeline_new(const Query *query, const char *key_prefix)
{
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){
        .catalog = catalog_new(&query->style),
        .tracks = g_ptr_array_new_with_free_func(g_free),
        .realtime_ns = UINT64_MAX,
        .key_prefix = key_prefix,
        .query = query,
        .sorter = sorter_new(),
        .strands = g_ptr_array_new_with_free_func(g_free),
        .taken_pids = g_hash_table_new(NULL, NULL),
        .fields = g_string_new(NULL),
    };
    g_ptr_array_add(timeline->tracks, g_memdup2(&(Track){TRACK_WEIGHTS}, sizeof(Track)));
    for (guint i = 0; i < query->recordings->len; i++) {
        const Recording *recording = query->recordings->pdata[i];
        timeline->realtime_ns = MIN(timeline->realtime_ns, recording->file->header.realtime_ns);
    }
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    catalog_free(timeline->catalog);
    g_ptr_array_unref(timeline->tracks);
    sorter_free(timeline->sorter);
    g_ptr_array_unref(timeline->strands);
    id_map_clear(&timeline->strand_ids);
    id_map_clear(&timeline->shown_pids);
    g_hash_table_unref(timeline->taken_pids);
    g_string_free(timeline->fields, true);
    g_free(timeline);
}

static uint32_t shown_pid(const Feed *feed, uint32_t process)
{
    Timeline *timeline = feed->timeline;
    uint32_t pid = (uint32_t)recording_process(feed->recording, process)->system_id;
    uint32_t *shown = id_map_slot(&timeline->shown_pids, pid, feed->run_index);
    if (!*shown)
        *shown = pid && g_hash_table_add(timeline->taken_pids, GUINT_TO_POINTER(pid))
                     ? pid
                     : FIRST_MADE_UP_ID + (uint32_t)timeline->shown_pids.count;
    return *shown;
}

static uint64_t strand_index(const Feed *feed, uint32_t process, uint32_t thread)
{
    Timeline *timeline = feed->timeline;
    uint32_t *id =
        id_map_slot(&timeline->strand_ids, (uint64_t)process << 32 | thread, feed->run_index);
    if (!*id) {
        Strand strand = {feed->recording, process, thread, shown_pid(feed, process)};
        g_ptr_array_add(timeline->strands, g_memdup2(&strand, sizeof strand));
        *id = timeline->strands->len;
    }
    return *id - 1;
}

static gboolean is_same_track(const void *left_pointer, const void *right_pointer)
{
    const Track *left = left_pointer;
    const Track *right = right_pointer;
    return left->kind == right->kind &&
           (left->kind == TRACK_WEIGHTS || g_str_equal(left->table->name, right->table->name));
}

static uint64_t track_index(Feed *feed, bool is_summed)
{
    if (!feed->track_ids[is_summed]) {
        GPtrArray *tracks = feed->timeline->tracks;
        Track track = feed->track;
        track.kind = is_summed ? TRACK_SUMS : track.kind;
        guint index = tracks->len;
        if (!g_ptr_array_find_with_equal_func(tracks, &track, is_same_track, &index))
            g_ptr_array_add(tracks, g_memdup2(&track, sizeof track));
        feed->track_ids[is_summed] = index + 1;
    }
    return feed->track_ids[is_summed] - 1;
}

static const char *text_of(const Feed *feed, const Column *column, uint64_t value)
{
    return column->type == COLUMN_ENUM ? column_state_name(column, value)
                                       : recording_string(feed->recording, value);
}

static void append_field(const Feed *feed, int index, uint64_t value)
{
    Timeline *timeline = feed->timeline;
    const Column *column = &feed->track.table->columns[index];
    GString *out = timeline->fields;
    g_string_append(out, out->len ? "," : "");
    gssize key_start = (gssize)out->len + 1;
    append_json_text(out, index == feed->level_column ? "value" : column->name);
    g_string_append_c(g_string_insert(out, key_start, timeline->key_prefix), ':');
    if (column->type == COLUMN_STRING || column->type == COLUMN_ENUM) {
        append_json_text(out, text_of(feed, column, value));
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

static void add_row(Feed *feed, const Events *events, size_t row)
{
    Timeline *timeline = feed->timeline;
    uint64_t *const *columns = events->rows->columns;
    GString *fields = g_string_truncate(timeline->fields, 0);
    for (uint64_t rest = feed->track.fields; rest; rest &= rest - 1)
        append_field(feed, __builtin_ctzll(rest), columns[__builtin_ctzll(rest)][row]);

    uint32_t thread = feed->track.kind == TRACK_LEVELS ? 0 : (uint32_t)events->thread[row];
    bool is_summed = feed->summed_column >= 0 && columns[feed->summed_column][row];
    uint64_t group = strand_index(feed, (uint32_t)events->process[row], thread) << 32 |
                     track_index(feed, is_summed);
    const FileHeader *header = &feed->recording->file->header;
    uint64_t since_start = events->time[row] ? events->time[row] - header->monotonic_ns : 0;
    int64_t time = (int64_t)(header->realtime_ns - timeline->realtime_ns + since_start);
    Item *item = sorter_add(timeline->sorter, group, (uint64_t)MAX(time, 0),
                            offsetof(Item, fields) + fields->len + 1);
    item->weight = feed->length_column < 0 ? 0 : columns[feed->length_column][row];
    item->name = feed->name_column < 0
                     ? feed->name
                     : text_of(feed, &feed->track.table->columns[feed->name_column],
                               columns[feed->name_column][row]);
    item->call = 0;
    if (feed->track.kind == TRACK_WEIGHTS)
        item->weight = events->weight[row];
    if (feed->track.kind == TRACK_WEIGHTS || (feed->has_stack && events->stack[row])) {
        uint32_t stack = catalog_add(timeline->catalog, feed->recording, events->stack[row]);
        item->call = catalog_stack(timeline->catalog, stack)->call;
    }
    memcpy(item->fields, fields->str, fields->len + 1);
}

static void add_events(void *context, const Events *events)
{
    Feed *feed = context;
    for (size_t row = 0; row < events->count; row++)
        if (events->weight[row] && (feed->track.kind != TRACK_LEVELS || events->process[row]))
            add_row(feed, events, row);
}

static int column_of_type(const Table *table, const char *name, ColumnType type)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == type && (!name || g_str_equal(table->columns[i].name, name)))
            return (int)i;
    return -1;
}

static const Level *level_of(const Table *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (g_str_equal(levels[i].table, table->name) && table_column(table, levels[i].column) >= 0)
            return &levels[i];
    return NULL;
}

static void describe_rows(Feed *feed, const MetricPart *part)
{
    Track *track = &feed->track;
    const Table *table = track->table;
    bool is_built_in = g_str_has_prefix(table->name, BUILT_IN_PREFIX);
    feed->name = track->name = table->name + (is_built_in ? strlen(BUILT_IN_PREFIX) : 0);
    feed->length_column = column_of_type(table, "duration", COLUMN_DURATION);
    track->kind = feed->length_column < 0 ? TRACK_INSTANTS : TRACK_SPANS;
    if (is_built_in) {
        feed->name_column = column_of_type(table, "name", COLUMN_STRING);
        if (feed->name_column < 0 && track->kind == TRACK_SPANS)
            feed->name_column = column_of_type(table, NULL, COLUMN_ENUM);
        feed->summed_column = column_of_type(table, "summed", COLUMN_BOOL);
        track->kind = g_str_equal(track->name, "zones") ? TRACK_ZONES : track->kind;
    }
    const int shown_elsewhere[] = {
        table_has_time(table) ? 0 : -1,
        table_owner_column(table, "process"),
        table_owner_column(table, "thread"),
        part->stack ? table_column(table, part->stack) : -1,
        feed->name_column,
        feed->length_column,
        feed->summed_column,
    };
    track->fields = table->column_count ? ALL_COLUMNS >> (MAX_COLUMNS - table->column_count) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(shown_elsewhere); i++)
        track->fields &= shown_elsewhere[i] < 0 ? ALL_COLUMNS : ~COLUMN_BIT(shown_elsewhere[i]);
    const Level *level = level_of(table);
    if (level) {
        feed->level_column = table_column(table, level->column);
        feed->name = level->name ? level->name : feed->name;
        *track = (Track){TRACK_LEVELS, table, track->name, COLUMN_BIT(feed->level_column)};
    }
}

static void add_part(Timeline *timeline, guint index, const MetricPart *part, bool as_rows)
{
    Recording *recording = timeline->query->recordings->pdata[index];
    if (!recording_has_table(recording, part->table))
        return;
    Feed feed = {
        timeline,
        recording,
        runs_first_position(timeline->query->recordings, index),
        .track = {TRACK_WEIGHTS, query_part_table(part, recording)},
        .has_stack = part->stack,
        .name_column = -1,
        .length_column = -1,
        .summed_column = -1,
        .level_column = -1,
    };
    if (as_rows)
        describe_rows(&feed, part);
    query_visit_part(timeline->query, recording, part, EVENT_STACK | EVENT_OWNER | EVENT_TIME,
                     as_rows ? ALL_COLUMNS : 0, add_events, &feed);
}

void timeline_add_weights(Timeline *timeline, const MetricPart *part)
{
    for (guint i = 0; i < timeline->query->recordings->len; i++)
        add_part(timeline, i, part, false);
}

void timeline_add_rows(Timeline *timeline, const MetricPart *part)
{
    for (guint i = 0; i < timeline->query->recordings->len; i++)
        add_part(timeline, i, part, true);
}

/* Blames are the waits on locks over again. */
static bool is_drawn(const Table *table)
{
    return table_has_time(table) && !g_str_equal(table->name, "kymo_lock_blames") &&
           (level_of(table) || column_of_type(table, "duration", COLUMN_DURATION) >= 0 ||
            !g_str_has_prefix(table->name, BUILT_IN_PREFIX) ||
            g_str_equal(table->name, "kymo_marks"));
}

void timeline_add_events(Timeline *timeline)
{
    const Query *query = timeline->query;
    for (guint i = 0; i < query->recordings->len; i++) {
        g_autoptr(GPtrArray) tables = recording_all_tables(query->recordings->pdata[i]);
        for (guint j = 0; j < tables->len; j++) {
            const Table *table = tables->pdata[j];
            int stack = table_stack_column(table);
            MetricPart part = {table, stack < 0 ? NULL : table->columns[stack].name};
            if (is_drawn(table) && is_table_selected(query, query->recordings->pdata[i], table))
                add_part(timeline, i, &part, true);
        }
    }
}

bool timeline_next(Timeline *timeline, Moment *moment)
{
    const SortedItem *sorted = sorter_next(timeline->sorter);
    if (!sorted)
        return false;
    const Item *item = (const void *)sorted->words;
    *moment = (Moment){timeline->strands->pdata[sorted->group >> 32],
                       timeline->tracks->pdata[(uint32_t)sorted->group],
                       sorted->time,
                       item->weight,
                       item->call,
                       item->name,
                       item->fields};
    return true;
}

bool timeline_succeeded(const Timeline *timeline, GError **error)
{
    return query_succeeded(timeline->query, error) && sorter_succeeded(timeline->sorter, error);
}

const char *strand_thread_name(const Strand *strand)
{
    return strand->thread ? recording_thread(strand->recording, strand->thread)->name
                          : "[no thread]";
}

char *strand_process_name(const Timeline *timeline, const Strand *strand)
{
    const char *name =
        strand->process ? recording_process(strand->recording, strand->process)->name : "[all]";
    return timeline->query->recordings->len > 1
               ? g_strdup_printf("%s (%s)", name, strand->recording->origin)
               : g_strdup(name);
}
