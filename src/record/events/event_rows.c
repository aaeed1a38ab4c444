/* Writes the rows of events: one by one, or for a frequent event, a column at a time. */
#include "record/events/event_rows.h"

#include "tables/events.h"

#include <kymo/abi.h>

/* A RECORD_EVENT that has no text. */
typedef struct PlainEvent {
    Record header;
    uint64_t id;
    uint64_t fields[];
} PlainEvent;

static void look_up_texts(Writer *writer, IdMap *interned, const EventType *type, uint64_t *fields,
                          Cursor *body)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->string_fields >> i & 1)
            fields[i] = writer_brief_string(writer, cursor_string(body));
        else if (type->interned_fields >> i & 1 && fields[i])
            fields[i] = *id_map_slot(interned, fields[i], 0);
    }
}

static void put_if_full(const EventType *type)
{
    if (type->bulk && type->bulk->count == BULK_CHUNK_ROWS)
        table_writer_put(type->rows);
}

bool event_rows_take(EventCatalog *catalog, IdMap *interned, RuntimeEvent *event)
{
    uint64_t id = cursor_u64(&event->body);
    if (id <= LAST_BUILT_IN_EVENT_ID)
        event_catalog_add_built_ins(catalog);
    EventType *type = event_catalog_find(catalog, id);
    if (!type || cursor_left(&event->body) < type->field_count * sizeof(uint64_t))
        return false;
    if (!table_writer_is_taking(type->rows))
        return true;
    uint64_t row[EVENT_FIRST_FIELD + KYMO_MAX_FIELDS_ + 1];
    row[EVENT_TIME_COLUMN] = event->time;
    row[EVENT_PROCESS_COLUMN] = event->process;
    row[EVENT_THREAD_COLUMN] = event->thread;
    uint64_t *fields = row + EVENT_FIRST_FIELD;
    for (size_t i = 0; i < type->field_count; i++)
        fields[i] = cursor_u64(&event->body);
    fields[type->field_count] = event->stack;
    bool has_text = type->string_fields | type->interned_fields;
    if (has_text)
        look_up_texts(catalog->writer, interned, type, fields, &event->body);
    table_writer_append(type->rows, row);
    if (++type->row_count == BULK_CHUNK_ROWS / 2 && !has_text)
        type->bulk = table_writer_open_bulk(type->rows);
    put_if_full(type);
    return true;
}

static const PlainEvent *event_at(const uint8_t *first, size_t size, size_t index)
{
    return (const void *)(first + index * size);
}

static size_t count_alike(const RecordRun *run, uint64_t id, size_t size, size_t most)
{
    size_t count = 0;
    for (; count < most && (count + 1) * size <= cursor_left(&run->records); count++) {
        const PlainEvent *event = event_at(run->records.at, size, count);
        if (event->header.kind != RECORD_EVENT || event->header.size != size || event->id != id ||
            event->header.ticks > run->last_ticks)
            break;
    }
    return count;
}

static void add_columns(RowBuffer *rows, RecordRun *run, size_t size, size_t count)
{
    const RecordRun given = *run;
    const TickClock clock = *run->clock;
    uint64_t *times = rows->columns[EVENT_TIME_COLUMN] + rows->count;
    uint64_t *processes = rows->columns[EVENT_PROCESS_COLUMN] + rows->count;
    uint64_t *threads = rows->columns[EVENT_THREAD_COLUMN] + rows->count;
    uint64_t time = given.time;
    for (size_t i = 0; i < count; i++) {
        uint64_t own = tick_clock_time(&clock, event_at(given.records.at, size, i)->header.ticks);
        time = MAX(time, own);
        times[i] = time;
        processes[i] = given.process;
        threads[i] = given.thread;
    }
    for (size_t field = 0; field < rows->column_count - EVENT_FIRST_FIELD; field++) {
        uint64_t *values = rows->columns[EVENT_FIRST_FIELD + field] + rows->count;
        for (size_t i = 0; i < count; i++)
            values[i] = event_at(given.records.at, size, i)->fields[field];
    }
    rows->count += count;
    run->time = time;
}

size_t event_rows_take_run(EventCatalog *catalog, RecordRun *run)
{
    if (cursor_left(&run->records) < sizeof(PlainEvent))
        return 0;
    uint64_t id = event_at(run->records.at, 0, 0)->id;
    const EventType *type = event_catalog_find(catalog, id);
    RowBuffer *rows = type ? type->bulk : NULL;
    bool is_plain = rows && rows->column_count == EVENT_FIRST_FIELD + type->field_count;
    if (!is_plain)
        return 0;
    size_t size = sizeof(PlainEvent) + type->field_count * sizeof(uint64_t);
    size_t count = count_alike(run, id, size, BULK_CHUNK_ROWS - rows->count);
    add_columns(rows, run, size, count);
    put_if_full(type);
    return count * size;
}
