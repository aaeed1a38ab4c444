/* Merges the rows of all of a program's own tables by time, and spells out their fields. */
#include "analysis/events/event_facts.h"

#include "query/filter/labels.h"
#include "query/scan/owners.h"
#include "tables/events.h"
#include "tables/pipeline.h"

#include <inttypes.h>

/* One table, and its next row. */
typedef struct EventStream {
    const Table *table;
    const char *name;
    FactRows *rows;
    bool has_row;
} EventStream;

typedef struct EventListing {
    FactSink *sink;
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
    stream->has_row = fact_rows_next(stream->rows);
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
                          fact_rows_open(listing->sink, listing->query, table)};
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
    uint64_t value = stream->rows->row[index];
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
        append_address(listing, text, stream->rows->row, value);
        break;
    case COLUMN_STACK:
        frames = stack_text(&listing->query->style, listing->recording, value);
        append_string(text, frames);
        break;
    default:
        g_string_append_printf(text, "%" PRIu64, value);
    }
}

static void add_fact(FactSink *sink, Fact *fact, const char *name, const char *fields)
{
    const Owner *thread = recording_thread(sink->recording, fact->thread);
    fact->labels[EMITTED_THREAD] = fact_text(sink, thread->name);
    fact->labels[EMITTED_NAME] = fact_text(sink, name);
    fact->labels[EMITTED_FIELDS] = fact_text(sink, fields);
    fact->labels[EMITTED_RECORDING] = sink->position;
    fact->labels[EMITTED_TIME] = fact->extent.start;
    fact->labels[EMITTED_PID] = recording_process(sink->recording, thread->process)->system_id;
    fact->labels[EMITTED_TID] = thread->system_id;
    fact_add(sink, fact);
}

static void add_row(EventListing *listing, const EventStream *stream, GString *text)
{
    g_string_truncate(text, 0);
    for (size_t i = EVENT_FIRST_FIELD; i < stream->table->column_count; i++) {
        g_string_append(text, text->len ? " " : "");
        g_string_append(text, stream->table->columns[i].name);
        g_string_append_c(text, '=');
        append_value(listing, text, stream, i);
    }
    add_fact(listing->sink, &stream->rows->fact, stream->name, text->str);
}

static EventStream *earliest(const EventListing *listing)
{
    EventStream *best = NULL;
    for (guint i = 0; i < listing->streams->len; i++) {
        EventStream *stream = &g_array_index(listing->streams, EventStream, i);
        if (stream->has_row &&
            (!best || stream->rows->fact.extent.start < best->rows->fact.extent.start))
            best = stream;
    }
    return best;
}

static void gather_events(FactSink *sink)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (!sink->is_full && facts_next_recording(sink)) {
        g_autoptr(GArray) streams = g_array_new(false, false, sizeof(EventStream));
        EventListing listing = {sink, sink->query, sink->recording, streams};
        open_streams(&listing);
        for (EventStream *next; !sink->is_full && (next = earliest(&listing)); advance(next))
            add_row(&listing, next, text);
        for (guint i = 0; i < streams->len; i++)
            fact_rows_close(g_array_index(streams, EventStream, i).rows);
    }
}

static void gather_marks(FactSink *sink)
{
    while (facts_next_recording(sink)) {
        g_autoptr(FactRows) marks = fact_rows_open(sink, sink->query, &marks_table);
        while (fact_rows_next(marks))
            add_fact(sink, &marks->fact, recording_string(sink->recording, marks->row[MARK_NAME]),
                     "");
    }
}

const FactKind event_facts = {
    .gather = gather_events,
    .label_count = EMITTED_LABELS,
    .text_labels = FACT_BIT(EMITTED_RECORDING) - 1,
};

const FactKind mark_facts = {
    .gather = gather_marks,
    .label_count = EMITTED_LABELS,
    .text_labels = FACT_BIT(EMITTED_RECORDING) - 1,
};
