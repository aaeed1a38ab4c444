/* Keeps each thread's open collection, and writes it when it ends. */
#include "base/clock.h"
#include "channel/gc_records.h"
#include "record/link/built_in_runtimes.h"
#include "record/link/runtime_handler.h"
#include "tables/gc.h"

typedef struct GcTracer {
    Session *session;
    BuiltInRuntimes *built_in; /* or NULL */
    uint64_t collection_count;
} GcTracer;

typedef struct Collection {
    bool is_open;
    uint64_t row[GC_COLUMN_COUNT];
    uint32_t phase; /* a string id, or 0 */
    uint64_t phase_time;
    int64_t last_known_bytes; /* for two collections in a row with no figure between them */
} Collection;

static void declare_tables(Writer *writer)
{
    writer_table(writer, &gc_table);
    writer_table(writer, &gc_phases_table);
}

static void change_phase(const GcTracer *tracer, Collection *collection, const char *name,
                         uint64_t time)
{
    Writer *writer = tracer->session->writer;
    const uint64_t *row = collection->row;
    if (collection->phase)
        writer_add_row(writer, &gc_phases_table, [GC_TIME] = collection->phase_time,
                       [GC_DURATION] = time - MIN(time, collection->phase_time),
                       [GC_PROCESS] = row[GC_PROCESS], [GC_THREAD] = row[GC_THREAD],
                       [GC_COLLECTION] = row[GC_COLLECTION], [GC_PHASE_NAME] = collection->phase);
    collection->phase = writer_string(writer, name);
    collection->phase_time = time;
}

static void end_collection(const GcTracer *tracer, Collection *collection, GcRecord record,
                           uint64_t time)
{
    if (!collection->is_open)
        return;
    change_phase(tracer, collection, NULL, time);
    uint64_t *row = collection->row;
    row[GC_DURATION] = time - MIN(time, row[GC_TIME]);
    row[GC_FINISHED] = !record.is_unfinished;
    row[GC_AFTER] = (uint64_t)record.heap_bytes;
    if (record.heap_bytes != GC_UNKNOWN) {
        row[GC_RECLAIMED] = (uint64_t)MAX(collection->last_known_bytes - record.heap_bytes, 0);
        collection->last_known_bytes = GC_UNKNOWN;
    }
    table_writer_append(writer_table(tracer->session->writer, &gc_table), row);
    collection->is_open = false;
}

static void cut_short(const GcTracer *tracer, Collection *collection, uint64_t time)
{
    end_collection(tracer, collection, (GcRecord){0, GC_UNKNOWN, .is_unfinished = true}, time);
}

static void take(void *state, RuntimeEvent *event)
{
    GcTracer *tracer = state;
    Writer *writer = tracer->session->writer;
    GcRecord record;
    cursor_copy(&event->body, &record, sizeof record);
    const char *name = cursor_string(&event->body);
    const char *cause = cursor_string(&event->body);
    if (event->body.failed)
        return;
    if (!*event->thread_state) {
        *event->thread_state = g_new0(Collection, 1);
        declare_tables(writer);
    }
    Collection *collection = *event->thread_state;
    uint64_t time = event->time - MIN(event->time, record.ago_ns);
    record.heap_bytes = MAX(record.heap_bytes, GC_UNKNOWN);
    if (event->kind == RECORD_GC_END) {
        end_collection(tracer, collection, record, time);
    } else if (event->kind == RECORD_GC_PHASE) {
        change_phase(tracer, collection, collection->is_open ? name : NULL, time);
    } else {
        cut_short(tracer, collection, time);
        *collection = (Collection){
            true,
            {[GC_TIME] = time,
             [GC_PROCESS] = event->process,
             [GC_THREAD] = event->thread,
             [GC_COLLECTION] = ++tracer->collection_count,
             [GC_STACK] = event->stack,
             [GC_COLLECTOR] = writer_string(writer, name),
             [GC_CAUSE] = writer_string(writer, cause),
             [GC_GENERATION] = (uint64_t)MAX(record.generation, GC_UNKNOWN),
             [GC_BEFORE] = (uint64_t)record.heap_bytes},
            .last_known_bytes =
                record.heap_bytes == GC_UNKNOWN ? collection->last_known_bytes : record.heap_bytes,
        };
    }
}

static void forget_thread(void *state, void *thread_state)
{
    cut_short(state, thread_state, clock_now_ns());
    g_free(thread_state);
}

/* A program may tell of its own collections through kymo.h. */
static SourceNeed need(const Session *session)
{
    return target_is_running(&session->options->target) ? NEED_NOTHING : NEED_CHANNEL;
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    (void)settings;
    static const RuntimeSigns libgc = {"libgc", "GC Warning: ", "Out of Memory!",
                                       "garbage collections"};
    GcTracer *tracer = g_new(GcTracer, 1);
    *tracer = (GcTracer){session};
    if (session_has_flag(session, "gc")) {
        declare_tables(session->writer);
        tracer->built_in = built_in_runtimes_watch(session, &libgc);
    }
    return tracer;
}

static void close_tracer(void *state)
{
    GcTracer *tracer = state;
    g_clear_pointer(&tracer->built_in, built_in_runtimes_free);
    g_free(tracer);
}

const RuntimeHandler gc_tracer_handler = {
    .subject = "garbage collections",
    .first_kind = RECORD_GC_BEGIN,
    .last_kind = RECORD_GC_END,
    .flags = {{"gc", "Record garbage collections, also in the virtual machines that scripts start",
               .is_in_all = true}},
    .need = need,
    .open = open_tracer,
    .take = take,
    .close = close_tracer,
    .forget_thread = forget_thread,
    .keeps_stacks = true,
};
