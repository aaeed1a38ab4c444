/* Keeps what each descriptor of each process refers to, and writes the calls. */
#include "channel/io_records.h"
#include "format/notes.h"
#include "record/io/io_names.h"
#include "record/link/runtime_handler.h"
#include "tables/io.h"

enum { MAX_ERRNO = 4095 };

typedef struct Opening {
    uint32_t token;
    uint32_t id;
    char *file;           /* or NULL; a server may meet new names without end, so it has no id */
    uint32_t file_system; /* a string id */
    uint32_t socket_type;
} Opening;

/* A blocked call may end after another thread has closed its descriptor and opened another. */
typedef struct Descriptor {
    Opening current;
    Opening previous;
} Descriptor;

typedef struct IoTracer {
    Session *session;
    TableWriter *calls;
    uint32_t last_opening;
} IoTracer;

static Descriptor *find_descriptor(RuntimeEvent *event, int fd)
{
    return *event->process_state ? g_hash_table_lookup(*event->process_state, GINT_TO_POINTER(fd))
                                 : NULL;
}

static void free_descriptor(void *pointer)
{
    Descriptor *descriptor = pointer;
    g_free(descriptor->current.file);
    g_free(descriptor->previous.file);
    g_free(descriptor);
}

/* Returns the name that ends a record: a peer's if there is one, or else a path; or NULL. */
static char *take_name(Cursor *body, uint32_t address_bytes, uint32_t socket_type)
{
    char *name = address_bytes ? peer_name(cursor_slice(body, address_bytes), socket_type) : NULL;
    if (!name && cursor_left(body))
        name = g_strndup((const char *)body->at, cursor_left(body));
    return name;
}

static void take_descriptor(IoTracer *tracer, RuntimeEvent *event)
{
    Writer *writer = tracer->session->writer;
    DescriptorRecord record;
    cursor_copy(&event->body, &record, sizeof record);
    if (!*event->process_state)
        *event->process_state = g_hash_table_new_full(NULL, NULL, NULL, free_descriptor);
    const Descriptor *twin = find_descriptor(event, record.same_as);
    g_autofree char *file_system = file_system_name(record.magic);
    /* A copy keeps the name, even if the file has been renamed or deleted since it was opened. */
    char *file = twin && record.same_as != record.fd
                     ? g_strdup(twin->current.file)
                     : take_name(&event->body, record.address_bytes, record.socket_type);
    Opening opening = {record.token, twin ? twin->current.id : ++tracer->last_opening, file,
                       writer_string(writer, file_system), record.socket_type};
    Descriptor *descriptor = find_descriptor(event, record.fd);
    if (!descriptor) {
        descriptor = g_new0(Descriptor, 1);
        g_hash_table_insert(*event->process_state, GINT_TO_POINTER(record.fd), descriptor);
    }
    g_free(descriptor->previous.file);
    *descriptor = (Descriptor){opening, descriptor->current};
}

static Opening opening_of(RuntimeEvent *event, const IoRecord *record)
{
    const Descriptor *descriptor = record->token ? find_descriptor(event, record->fd) : NULL;
    if (descriptor && descriptor->current.token == record->token)
        return descriptor->current;
    return descriptor && descriptor->previous.token == record->token ? descriptor->previous
                                                                     : (Opening){0};
}

static void take_call(IoTracer *tracer, RuntimeEvent *event)
{
    Writer *writer = tracer->session->writer;
    IoRecord record;
    cursor_copy(&event->body, &record, sizeof record);
    IoCall call = record.call;
    if (event->body.failed || call > CALL_COPY_SOURCE || record.result < -MAX_ERRNO)
        return;
    bool is_counted = call != CALL_COPY_SOURCE;
    uint64_t duration_ns =
        is_counted ? MIN(runtime_ns_since(event, record.start_ticks), event->time) : 0;
    uint64_t start = event->time - duration_ns;
    if (!session_clip_to_recorded(tracer->session, &start, &duration_ns))
        return;
    Opening opening = opening_of(event, &record);
    /* What follows an address is only padding. */
    Cursor name =
        record.address_bytes ? cursor_slice(&event->body, record.address_bytes) : event->body;
    g_autofree char *own_file =
        cursor_left(&name) ? take_name(&name, record.address_bytes, opening.socket_type) : NULL;
    const char *file = own_file && *own_file ? own_file : opening.file;

    bool has_failed = record.result < 0;
    uint64_t bytes = has_failed ? 0 : (uint64_t)record.result;
    const uint64_t row[IO_COLUMN_COUNT] = {
        [IO_TIME] = start,
        [IO_DURATION] = duration_ns,
        [IO_PROCESS] = event->process,
        [IO_THREAD] = event->thread,
        [IO_STACK] = event->stack,
        [IO_CALL] = is_counted ? call : CALL_COPY,
        [IO_COUNTED] = is_counted,
        [IO_FD] = (uint64_t)record.fd,
        [IO_OPENING] = opening.id,
        [IO_FILE] = writer_brief_string(writer, file && *file ? file : NAME_UNKNOWN),
        [IO_FILE_SYSTEM] = opening.file_system,
        [IO_READ_BYTES] = call == CALL_READ || call == CALL_RECEIVE || !is_counted ? bytes : 0,
        [IO_WRITE_BYTES] = call == CALL_WRITE || call == CALL_SEND || call == CALL_COPY ? bytes : 0,
        [IO_FAILED] = has_failed,
        [IO_ERROR] = has_failed ? writer_string(writer, strerrorname_np((int)-record.result)) : 0,
    };
    table_writer_append(tracer->calls, row);
}

static void take(void *state, RuntimeEvent *event)
{
    IoTracer *tracer = state;
    if (event->kind == RECORD_IO_CALL)
        take_call(tracer, event);
    else if (event->kind == RECORD_IO_DESCRIPTOR)
        take_descriptor(tracer, event);
    else
        note_warning(tracer->session->writer,
                     "kymo could not reach into this C library's stdio, so what fread, printf and "
                     "their kin moved is missing; the 'resources' view has the kernel's totals");
}

static void *open_tracer(Session *session, ChannelSettings *settings)
{
    (void)settings;
    return g_memdup2(&(IoTracer){session, writer_table(session->writer, &io_calls_table)},
                     sizeof(IoTracer));
}

static void forget_process(void *state, void *descriptors)
{
    (void)state;
    g_hash_table_unref(descriptors);
}

const RuntimeHandler io_tracer_handler = {
    .subject = "I/O",
    .first_kind = RECORD_IO_DESCRIPTOR,
    .last_kind = RECORD_IO_NO_STDIO,
    .flags = {{"io", "Record each call on files, pipes and sockets", .is_in_all = true}},
    .open = open_tracer,
    .take = take,
    .close = g_free,
    .forget_process = forget_process,
};
