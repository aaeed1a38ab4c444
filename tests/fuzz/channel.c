/* Records as they lie in a ring, through every handler. They go to two rings, by their times. */
#include "fuzz.h"

#include "base/clock.h"
#include "channel/ring_writer.h"
#include "channel/ticks.h"
#include "record/session_life.h"
#include "record/source_set.h"

static void write_records(Channel *channel, Cursor input)
{
    RingWriter writers[2];
    for (uint32_t i = 0; i < G_N_ELEMENTS(writers); i++)
        g_assert_true(ring_open(&writers[i], channel,
                                (RingOwner){1, getpid(), i ? INT32_MAX : getpid()}, false));
    while (cursor_left(&input) >= sizeof(Record)) {
        Record header;
        cursor_copy(&input, &header, sizeof header);
        size_t size = CLAMP(header.size, sizeof header, MAX_RECORD_BODY_BYTES) - sizeof header;
        size = MIN(size, cursor_left(&input));
        RingWriter *writer = &writers[header.ticks == 1];
        Record *record = ring_reserve(writer, header.kind, size);
        record->stack = header.stack;
        record->ticks = ticks_now(&(TickSource){channel->counts_cycles});
        cursor_copy(&input, record + 1, size);
        ring_commit(writer);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    RecordOptions options = {.target.command = (char *[]){"true", NULL},
                             .rate_hz = DEFAULT_RATE_HZ,
                             .sampler = SAMPLER_TIMER,
                             .interval_ns = DEFAULT_INTERVAL_NS,
                             .heap_interval_bytes = HEAP_EXACT,
                             .flags = {"locks", "io", "openmp", "gc"}};
    g_autoptr(GPtrArray) counters = g_ptr_array_new();
    Session session = {&options, .root_pid = getpid(), .counters = counters};
    FileHeader header = file_header_for_now();
    Writer *writer = writer_new(fileno(nowhere()), &header);
    SourceSet sources = {0};
    g_assert_true(session_open(&session, writer, NULL) &&
                  source_set_open(&sources, &session, NULL));
    const char *id = g_environ_getenv(session.environment, CHANNEL_VARIABLE);
    Channel *channel = channel_attach((int)g_ascii_strtoll(id, NULL, 10));
    write_records(channel, cursor_over(data, size));
    munmap(channel, sizeof *channel);
    source_set_drain(&sources, clock_now_ns());
    source_set_settle(&sources, clock_now_ns());
    source_set_close(&sources);
    tasks_exit_all(session.tasks, clock_now_ns());
    session_close(&session);
    writer_free(writer);
    return 0;
}
