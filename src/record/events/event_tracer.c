/* Puts up the beacon, writes the rows of events, and answers the program's requests. */
#include "record/events/event_tracer.h"

#include "base/clock.h"
#include "channel/channel.h"
#include "format/notes.h"
#include "record/events/event_rows.h"
#include "record/events/zone_stack.h"
#include "record/link/runtime_preload.h"
#include "tables/events.h"
#include "util/id_map.h"

#include <errno.h>
#include <sys/shm.h>
#include <unistd.h>

typedef struct EventTracer {
    Session *session;
    Beacon *beacon; /* NULL if it could not be made */
    EventCatalog catalog;
    IdMap interned;          /* from the program's hash of a string to its id */
    GHashTable *zone_stacks; /* of all threads that have one */
    CallTotals call_totals;
    uint64_t unreadable_count;
    bool has_declared_tables;
} EventTracer;

/* What one ring has left unfinished. */
typedef struct RingProgress {
    ZoneStack *zones; /* or NULL */
    GArray *lines;    /* of the code that is being registered, or NULL */
    char *file;
} RingProgress;

/* A program that uses kymo.h loads the runtime by itself. */
static SourceNeed need(const Session *session)
{
    return target_is_running(&session->options->target) ? NEED_NOTHING : NEED_CHANNEL;
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    const Channel *channel = (const void *)((char *)settings - offsetof(Channel, settings));
    EventHost *host = session->options->target.host;
    const char *kinds = session->options->event_kinds;
    int id;
    EventTracer *tracer = g_new(EventTracer, 1);
    *tracer = (EventTracer){session,
                            beacon_create(&id),
                            .zone_stacks = g_hash_table_new(NULL, NULL),
                            {session->writer}};
    Beacon *beacon = tracer->beacon;
    if (!beacon)
        note_warning(session->writer,
                     "cannot make System V shared memory (%s), so kymo cannot see the program's "
                     "own events; check 'ipcs -l'",
                     g_strerror(errno));
    event_catalog_init(&tracer->catalog, session->writer);
    if (!beacon)
        return tracer;
    g_autofree char *runtime_path = runtime_library_find(NULL);
    g_strlcpy(beacon->runtime_path, runtime_path ? runtime_path : "/", sizeof beacon->runtime_path);
    g_strlcpy(beacon->kinds, kinds ? kinds : "", sizeof beacon->kinds);
    beacon->root_pid = host ? host->root_pid : getpid();
    beacon->channel_id = channel->id;
    beacon->is_collected = host;
    __atomic_store_n(&beacon->magic, BEACON_MAGIC, __ATOMIC_RELEASE);
    if (host) {
        host->beacon = beacon;
        host->beacon_id = id;
    }
    return tracer;
}

static void answer(EventTracer *tracer, const RuntimeEvent *event, Request request)
{
    Session *session = tracer->session;
    const EventHost *host = session->options->target.host;
    if (request == REQUEST_FLUSH) {
        /* Other sources may have older rows to come, so this promises nothing. */
        writer_flush(session->writer, 0);
        if (host)
            host->flushed(host->context);
    } else if (request == REQUEST_PAUSE || request == REQUEST_RESUME) {
        session->asks_toggle = session->is_paused != (request == REQUEST_PAUSE);
    } else if (request == REQUEST_DUMP) {
        session->asks_dump = true;
    }
    __atomic_store_n(&tracer->beacon->answered_ticks,
                     MAX(tracer->beacon->answered_ticks, event->ticks), __ATOMIC_RELEASE);
}

static RingProgress *progress_of(const RuntimeEvent *event)
{
    if (!*event->thread_state)
        *event->thread_state = g_new0(RingProgress, 1);
    return *event->thread_state;
}

static ZoneStack *zones_of(EventTracer *tracer, const RuntimeEvent *event)
{
    RingProgress *progress = progress_of(event);
    if (!progress->zones) {
        progress->zones = zone_stack_new(tracer->session, &tracer->call_totals, event);
        g_hash_table_add(tracer->zone_stacks, progress->zones);
        tracer->session->has_zones = true;
    }
    return progress->zones;
}

static void take_zone(EventTracer *tracer, RuntimeEvent *event, uint64_t depth, const char *name)
{
    if (event->kind == RECORD_ZONE_END)
        zone_stack_end(zones_of(tracer, event), depth, event->time);
    else
        zone_stack_begin(zones_of(tracer, event), depth, name, event->time);
}

static void forget_code_parts(RingProgress *progress)
{
    g_clear_pointer(&progress->lines, g_array_unref);
    g_clear_pointer(&progress->file, g_free);
}

/* The runtime's stacks and perf's are named in different spaces. */
static void change_code(EventTracer *tracer, RuntimeEvent *event, uint64_t start, const char *name)
{
    RingProgress *progress = progress_of(event);
    const Thread *thread = tasks_find(tracer->session->tasks, event->tid);
    bool is_live = thread && thread->process->id == event->process;
    AddressSpace *spaces[] = {event->space, is_live ? thread->process->space : NULL};
    CodeNames names = {start, cursor_u64(&event->body), name, progress->file, progress->lines};
    for (size_t i = 0; i < G_N_ELEMENTS(spaces) && spaces[i]; i++) {
        if (event->kind == RECORD_CODE_NAME)
            generated_code_register(spaces[i]->generated, &names);
        else
            generated_code_retire(spaces[i]->generated, start);
    }
    forget_code_parts(progress);
}

static void take_code_part(RuntimeEvent *event, uint64_t count, const char *file)
{
    RingProgress *progress = progress_of(event);
    if (event->kind == RECORD_CODE_FILE) {
        g_free(progress->file);
        progress->file = g_strdup(file);
        return;
    }
    if (!progress->lines)
        progress->lines = g_array_new(false, false, sizeof(LineStart));
    for (; count && cursor_left(&event->body) >= 2 * sizeof(uint32_t); count--) {
        LineStart entry = {.offset = cursor_u32(&event->body)};
        entry.line = cursor_u32(&event->body);
        g_array_append_val(progress->lines, entry);
    }
}

static void add_note_row(EventTracer *tracer, RuntimeEvent *event, uint64_t number,
                         const char *text)
{
    Writer *writer = tracer->session->writer;
    uint64_t row[USAGE_SWITCHES + 1] = {
        event->time, event->process,
        event->thread, [MARK_NAME] = writer_brief_string(writer, text)};
    const Table *table = &marks_table;
    if (event->kind == RECORD_COUNTER) {
        table = &gauges_table;
        row[GAUGE_VALUE] = number;
    } else if (event->kind == RECORD_LABEL) {
        table = &labels_table;
        row[LABEL_TEXT] = row[MARK_NAME];
        row[LABEL_ADDRESS] = number;
    } else if (event->kind == RECORD_USAGE) {
        table = &usage_table;
        cursor_copy(&event->body, &row[USAGE_USER], sizeof(UsageData));
    }
    table_writer_append(writer_table(writer, table), row);
}

/* Only the recording of a program that uses kymo.h has these. */
static void declare_tables(EventTracer *tracer)
{
    static const Table *const tables[] = {&declarations_table, &zones_table,  &marks_table,
                                          &gauges_table,       &labels_table, &usage_table};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        writer_table(tracer->session->writer, tables[i]);
    tracer->has_declared_tables = true;
}

static void take_note(EventTracer *tracer, RuntimeEvent *event)
{
    RecordKind kind = event->kind;
    uint64_t number = cursor_u64(&event->body);
    const char *text = cursor_string(&event->body);
    if (event->body.failed || !tracer->beacon)
        tracer->unreadable_count++;
    else if (kind == RECORD_ZONE_BEGIN || kind == RECORD_ZONE_END)
        take_zone(tracer, event, number, text);
    else if (kind == RECORD_EVENT_PART)
        event_catalog_take(&tracer->catalog, number, text, event->body);
    else if (kind == RECORD_STRING)
        *id_map_slot(&tracer->interned, number, 0) = writer_string(tracer->session->writer, text);
    else if (kind == RECORD_WARNING)
        note_warning(tracer->session->writer, "%s", text);
    else if (kind == RECORD_REQUEST)
        answer(tracer, event, (Request)number);
    else if (kind == RECORD_CODE_LINES || kind == RECORD_CODE_FILE)
        take_code_part(event, number, text);
    else if (kind == RECORD_CODE_NAME || kind == RECORD_CODE_END)
        change_code(tracer, event, number, text);
    else
        add_note_row(tracer, event, number, text);
}

static void take(void *state, RuntimeEvent *event)
{
    EventTracer *tracer = state;
    if (event->kind >= RECORD_CALL_ENTER) {
        CallRecord call;
        cursor_copy(&event->body, &call, sizeof call);
        zone_stack_take_call(zones_of(tracer, event), event->kind, call, event->time);
        return;
    }
    if (!tracer->has_declared_tables)
        declare_tables(tracer);
    if (event->kind != RECORD_EVENT)
        take_note(tracer, event);
    else
        tracer->unreadable_count += !event_rows_take(&tracer->catalog, &tracer->interned, event);
}

static size_t take_run(void *state, RecordRun *run)
{
    EventTracer *tracer = state;
    const RingProgress *progress = run->thread_state;
    size_t size = progress && progress->zones ? zone_stack_take_run(progress->zones, run) : 0;
    return size ? size : event_rows_take_run(&tracer->catalog, run);
}

static void settle(void *state, uint64_t time)
{
    EventTracer *tracer = state;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tracer->zone_stacks);
    for (void *zones; g_hash_table_iter_next(&iterator, &zones, NULL);)
        zone_stack_settle(zones, time);
}

static void forget_thread(void *state, void *thread_state)
{
    EventTracer *tracer = state;
    RingProgress *progress = thread_state;
    if (g_hash_table_remove(tracer->zone_stacks, progress->zones))
        zone_stack_free(progress->zones, clock_now_ns());
    forget_code_parts(progress);
    g_free(progress);
}

static void close_tracer(void *state)
{
    EventTracer *tracer = state;
    const RecordOptions *options = tracer->session->options;
    Writer *writer = tracer->session->writer;
    const Beacon *beacon = tracer->beacon;
    uint64_t lost = tracer->unreadable_count + (beacon ? beacon->lost_events : 0);
    if (lost)
        note_loss(writer, "the program's events", lost);
    if (beacon && beacon->unreachable_programs)
        note_warning(writer,
                     "a program that uses kymo.h could not load kymo's runtime, so kymo "
                     "cannot see its events; link it without -static, and check 'ulimit -v'");
    const char *kinds = options->event_kinds;
    if (!kinds && tracer->catalog.by_id->len)
        kinds = g_getenv("KYMO_EVENTS");
    event_catalog_check_kinds(&tracer->catalog, kinds ? kinds : "");
    if (beacon && !options->target.host)
        shmdt(beacon);
    event_catalog_clear(&tracer->catalog);
    id_map_clear(&tracer->interned);
    call_totals_finish(&tracer->call_totals);
    g_hash_table_unref(tracer->zone_stacks);
    g_free(tracer);
}

const RuntimeHandler event_tracer_handler = {
    .subject = "own events",
    .first_kind = RECORD_EVENT,
    .last_kind = RECORD_CALL_DONE,
    .need = need,
    .open = open_tracer,
    .take = take,
    .take_run = take_run,
    .settle = settle,
    .close = close_tracer,
    .forget_thread = forget_thread,
    .dropped_in_pause =
        (const RecordKind[]){RECORD_ZONE_BEGIN, RECORD_CALL_ENTER, RECORD_CALL_START, RECORD_MARK,
                             RECORD_COUNTER, RECORD_USAGE, 0},
};
