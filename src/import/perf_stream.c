/* perf copies each processor's ring in turn, and marks each round. Once a round has ended, no record
 * is to come that is older than the newest of the round before it. */
#include "import/perf_stream.h"

#include "base/search.h"
#include "perf/sample.h"

#include <zstd.h>

/* Where rounds are not marked, the older half is given out whenever this much is waiting. */
enum { MAX_WAITING_BYTES = 256 << 20, UNPACK_BYTES = 256 << 10 };

typedef struct Waiting {
    uint64_t time;
    uint64_t serial;
    PerfRecord record;
    void *copy; /* of a record that was compressed */
} Waiting;

typedef struct Stream {
    const PerfFile *file;
    PerfTaker *take;
    void *context;
    GArray *waiting;
    size_t waiting_bytes;
    uint64_t serial;
    uint64_t newest_time;
    uint64_t settled_time;
    ZSTD_DCtx *decompressor;
    uint8_t *unpacked;
    size_t unpacked_size; /* between records, the start of one that goes on in the next */
} Stream;

static int compare_waiting(const void *left_pointer, const void *right_pointer)
{
    const Waiting *left = left_pointer;
    const Waiting *right = right_pointer;
    return left->time != right->time ? compare_u64(left->time, right->time)
                                     : compare_u64(left->serial, right->serial);
}

static size_t size_of(const Waiting *waiting)
{
    return sizeof *waiting + (waiting->copy ? cursor_left(&waiting->record.body) : 0);
}

static void give_out(Stream *stream, uint64_t last_time, guint most)
{
    g_array_sort(stream->waiting, compare_waiting);
    guint count = 0;
    for (; count < most; count++) {
        Waiting *next = &g_array_index(stream->waiting, Waiting, count);
        if (next->time > last_time)
            break;
        stream->take(stream->context, &next->record, next->time);
        stream->waiting_bytes -= size_of(next);
        g_free(next->copy);
    }
    g_array_remove_range(stream->waiting, 0, count);
}

static void add(Stream *stream, PerfRecord record, bool is_lasting)
{
    if (record.type == PERF_TOOL_FINISHED_ROUND) {
        give_out(stream, stream->settled_time, stream->waiting->len);
        stream->settled_time = stream->newest_time;
    }
    if (record.type >= PERF_TOOL_ATTR)
        return;
    const PerfEvent *event = perf_file_event_of(stream->file, &record);
    uint64_t time = event ? perf_record_time(&event->attr, &record) : 0;
    if (!time || time == UINT64_MAX) {
        stream->take(stream->context, &record, 0);
        return;
    }
    Waiting waiting = {time, stream->serial++, record};
    if (!is_lasting) {
        waiting.copy = g_memdup2(record.body.at, cursor_left(&record.body));
        waiting.record.body = cursor_over(waiting.copy, cursor_left(&record.body));
    }
    g_array_append_val(stream->waiting, waiting);
    stream->newest_time = MAX(stream->newest_time, time);
    stream->waiting_bytes += size_of(&waiting);
    if (stream->waiting_bytes > MAX_WAITING_BYTES)
        give_out(stream, UINT64_MAX, stream->waiting->len / 2);
}

/* All compressed records are one zstd stream, and a record inside may span two of them. */
static bool unpack(Stream *stream, PerfRecord packed)
{
    if (packed.type == PERF_TOOL_COMPRESSED_2)
        packed.body = cursor_slice(&packed.body, cursor_u64(&packed.body));
    ZSTD_inBuffer in = {packed.body.at, cursor_left(&packed.body)};
    for (bool was_full = true; in.pos < in.size || was_full;) {
        ZSTD_outBuffer out = {stream->unpacked, UNPACK_BYTES, stream->unpacked_size};
        if (ZSTD_isError(ZSTD_decompressStream(stream->decompressor, &out, &in)))
            return false;
        was_full = out.pos == out.size;
        Cursor rest = cursor_over(stream->unpacked, out.pos);
        for (PerfRecord record; perf_next_record(&rest, &record);)
            add(stream, record, false);
        stream->unpacked_size = cursor_left(&rest);
        if (stream->unpacked_size > UINT16_MAX)
            return false;
        memmove(stream->unpacked, rest.at, stream->unpacked_size);
    }
    return !packed.body.failed;
}

PerfStreamEnd perf_stream_read(Import *import, const PerfFile *file, PerfTaker *take, void *context)
{
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(Waiting));
    g_autofree uint8_t *unpacked = g_malloc(UNPACK_BYTES);
    Stream stream = {
        file, take, context, waiting, .decompressor = ZSTD_createDCtx(), .unpacked = unpacked};
    PerfStreamEnd end = {0};
    Cursor rest = file->data;
    const uint8_t *round_start = rest.at;
    for (PerfRecord record; perf_next_record(&rest, &record);) {
        end.has_trace |= record.type == PERF_TOOL_AUXTRACE;
        if (record.type != PERF_TOOL_COMPRESSED && record.type != PERF_TOOL_COMPRESSED_2) {
            add(&stream, record, true);
        } else if (!unpack(&stream, record)) {
            end.unread_bytes = cursor_left(&record.body) + 1;
            break;
        }
        if (record.type == PERF_TOOL_FINISHED_ROUND) {
            /* Naming goes on beside the reading. */
            resolver_collect_names(import->resolver, 0);
            input_release(&import->input, round_start);
            round_start = rest.at;
            progress_update(import->options->progress, "importing",
                            (uint64_t)(rest.at - file->data.at), cursor_left(&file->data));
        }
    }
    give_out(&stream, UINT64_MAX, waiting->len);
    ZSTD_freeDCtx(stream.decompressor);
    end.unread_bytes += cursor_left(&rest);
    return end;
}
