/* The events view: the rows of all of a program's own tables, merged by time. */
#include "views/events/events.h"

#include "query/filter/labels.h"
#include "query/scan/owners.h"
#include "tables/pipeline.h"

#include <inttypes.h>

/* One table, and its next row. */
typedef struct EventStream {
    const Table *table;
    const char *name;
    Scan *scan;
    bool has_row;
    uint64_t row[MAX_COLUMNS];
} EventStream;

typedef struct EventListing {
    const Query *query;
    Recording *recording;
    GArray *streams;
} EventListing;

typedef struct ListedTable {
    const Table *table;
    const char *name;
} ListedTable;

static const ListedTable built_ins[] = {
    {&marks_table, "[mark]"},
    {&gauges_table, "[counter]"},
    {&usage_table, "[resources]"},
    {&components_table, "[component]"},
    {&transfers_table, "[transfer]"},
    {&commands_table, "[command]"},
    {&sync_points_table, "[sync_point]"},
    {&component_threads_table, "[component_thread]"},
    {&component_values_table, "[component_value]"},
};

static void advance(EventStream *stream)
{
    stream->has_row = scan_next_row(stream->scan, stream->row);
}

static bool is_programs_own(const Table *table)
{
    return !g_str_has_prefix(table->name, BUILT_IN_PREFIX);
}

/* Returns NULL for a table that is not listed. */
static const char *listed_name(const Table *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(built_ins); i++)
        if (g_str_equal(built_ins[i].table->name, table->name))
            return built_ins[i].name;
    return is_programs_own(table) && table->column_count >= EVENT_FIRST_FIELD ? table->name : NULL;
}

static void add_stream(EventListing *listing, const Table *table)
{
    EventStream stream = {table, listed_name(table),
                          query_scan(listing->query, listing->recording, table, ALL_COLUMNS)};
    advance(&stream);
    g_array_append_val(listing->streams, stream);
}

/* A filter on a field selects the events that have that field, and so does a metric of one. */
static void open_streams(EventListing *listing)
{
    const Table *chosen = listing->query->metric->parts[0].table;
    const Table *first = NULL;
    for (guint i = 0; i < listing->recording->tables->len; i++) {
        const Table *table = ((const StoredTable *)listing->recording->tables->pdata[i])->table;
        if (!listed_name(table) || (listed_name(chosen) && !g_str_equal(chosen->name, table->name)))
            continue;
        if (!first || !is_programs_own(first))
            first = table;
        if (query_fits(listing->query, listing->recording, table))
            add_stream(listing, table);
    }
    /* If the filter fits none, this has it say why. */
    if (first && !listing->streams->len)
        add_stream(listing, first);
}

static void append_address(EventListing *listing, GString *text, const uint64_t *row,
                           uint64_t address)
{
    g_string_append_printf(text, "0x%" PRIx64, address);
    const char *label = recording_label(listing->recording, row[EVENT_PROCESS_COLUMN], address,
                                        row[EVENT_TIME_COLUMN]);
    if (label)
        g_string_append_printf(text, "(%s)", label);
}

static void append_string(GString *text, const char *string)
{
    bool is_plain = *string && !strpbrk(string, " =\"\\");
    g_string_append(text, is_plain ? "" : "\"");
    for (; *string; string++) {
        if (*string == '"' || *string == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *string);
    }
    g_string_append(text, is_plain ? "" : "\"");
}

static void append_value(EventListing *listing, GString *text, const EventStream *stream,
                         size_t index)
{
    const Column *column = &stream->table->columns[index];
    uint64_t value = stream->row[index];
    g_autofree char *frames = NULL;
    switch (column->type) {
    case COLUMN_BOOL:
        g_string_append(text, value ? "true" : "false");
        break;
    case COLUMN_I32:
    case COLUMN_I64:
        g_string_append_printf(text, "%" PRId64, (int64_t)value);
        break;
    case COLUMN_F64:
        g_string_append_printf(text, "%.15g", real_of_bits(value));
        break;
    case COLUMN_STRING:
        append_string(text, recording_string(listing->recording, value));
        break;
    case COLUMN_ENUM:
        g_string_append(text, column_state_name(column, value));
        break;
    case COLUMN_ADDRESS:
        append_address(listing, text, stream->row, value);
        break;
    case COLUMN_STACK:
        frames = stack_text(&listing->query->style, listing->recording, value);
        append_string(text, frames);
        break;
    default:
        g_string_append_printf(text, "%" PRIu64, value);
    }
}

static void add_row(EventListing *listing, Result *result, const EventStream *stream, GString *text)
{
    g_string_truncate(text, 0);
    for (size_t i = EVENT_FIRST_FIELD; i < stream->table->column_count; i++) {
        g_string_append(text, text->len ? " " : "");
        g_string_append(text, stream->table->columns[i].name);
        g_string_append_c(text, '=');
        append_value(listing, text, stream, i);
    }
    Recording *recording = listing->recording;
    const Owner *thread = recording_thread(recording, stream->row[EVENT_THREAD_COLUMN]);
    result_add_row(result,
                   (Cell[]){cell_count(stream->row[EVENT_TIME_COLUMN] - recording_start(recording)),
                            cell_count(recording_process(recording, thread->process)->system_id),
                            cell_count(thread->system_id), cell_text(thread->name),
                            cell_text(stream->name), cell_text(text->str)});
}

static EventStream *earliest(const EventListing *listing)
{
    EventStream *best = NULL;
    for (guint i = 0; i < listing->streams->len; i++) {
        EventStream *stream = &g_array_index(listing->streams, EventStream, i);
        if (stream->has_row &&
            (!best || stream->row[EVENT_TIME_COLUMN] < best->row[EVENT_TIME_COLUMN]))
            best = stream;
    }
    return best;
}

/* Returns whether it stopped at the limit. */
static bool list_recording(const ViewRequest *request, Recording *recording, Result *result)
{
    g_autoptr(GArray) streams = g_array_new(false, false, sizeof(EventStream));
    g_autoptr(GString) text = g_string_new(NULL);
    EventListing listing = {&request->query, recording, streams};
    open_streams(&listing);
    EventStream *next;
    while ((next = earliest(&listing)) &&
           (!request->max_rows || result_row_count(result) < request->max_rows)) {
        add_row(&listing, result, next, text);
        advance(next);
    }
    for (guint i = 0; i < streams->len; i++)
        scan_close(g_array_index(streams, EventStream, i).scan);
    return next;
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        {"time", CELL_INTEGER, "ns", LOOK_EXACT | LOOK_KEY},
        {"pid", CELL_INTEGER, .look = LOOK_HIDDEN},
        {"tid", CELL_INTEGER},
        {"thread", CELL_TEXT, .look = LOOK_MINOR},
        {"event", CELL_TEXT},
        {"fields", CELL_TEXT},
    };
    Result *result = result_new(WITH_COUNT(columns));
    result->title = view_title_of(&request->query, "The program's events");
    bool is_cut = false;
    for (guint i = 0; i < request->query.recordings->len && !is_cut; i++)
        is_cut = list_recording(request, request->query.recordings->pdata[i], result);
    if (is_cut)
        result_add_note(result,
                        "Showing the first %zu events; --limit 0 shows all, and --time, --where "
                        "and --metric EVENT choose among them.",
                        request->max_rows);
    return result;
}

const View events_view = {
    .name = "events",
    .doc = "the program's own events, in order of time",
    .build = build,
    .table = &marks_table,
    .remedy = EVENTS_REMEDY,
    .options = TAKES_TABLE,
    .breakdown = {{{BY_TABLE, "event"}}, .sums = is_programs_own, .heading = "count"},
};
