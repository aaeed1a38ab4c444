/* A recording, through one view or export. The input is a byte that chooses which, a byte for the
 * metric, and the file with plain payloads. Checksums are mended, so that changes get past them. */
#include "fuzz.h"

#include "export/core/exporter.h"
#include "format/merged.h"
#include "query/recorded_metrics.h"
#include "tables/cpu.h"
#include "ui/render.h"
#include "views/view_list.h"

#include <zstd.h>

enum { STORED_BYTES_AT = 16, PLAIN_BYTES_AT = 20, PAYLOAD_CRC_AT = 24 };

static void put_word(uint8_t *at, uint32_t word)
{
    memcpy(at, &word, sizeof word);
}

static void append_sealed(GByteArray *file, uint8_t *header, size_t size)
{
    put_word(header + size - 4, checksum(header, size - 4));
    g_byte_array_append(file, header, (guint)size);
}

static GByteArray *pack(Cursor input)
{
    GByteArray *file = g_byte_array_new();
    uint8_t header[FILE_HEADER_BYTES];
    cursor_copy(&input, header, FILE_HEADER_BYTES);
    append_sealed(file, header, FILE_HEADER_BYTES);
    while (cursor_left(&input) >= CHUNK_HEADER_BYTES) {
        cursor_copy(&input, header, CHUNK_HEADER_BYTES);
        uint32_t size;
        memcpy(&size, header + PLAIN_BYTES_AT, sizeof size);
        size = MIN(size, cursor_left(&input));
        g_autofree uint8_t *packed = g_malloc(ZSTD_compressBound(size));
        size_t stored =
            ZSTD_compress(packed, ZSTD_compressBound(size), cursor_take(&input, size), size, -100);
        put_word(header + STORED_BYTES_AT, (uint32_t)stored);
        put_word(header + PLAIN_BYTES_AT, size);
        put_word(header + PAYLOAD_CRC_AT, checksum(packed, stored));
        append_sealed(file, header, CHUNK_HEADER_BYTES);
        g_byte_array_append(file, packed, (guint)stored);
    }
    return file;
}

static void read_it(GPtrArray *recordings, size_t reader, size_t metric)
{
    const GPtrArray *metrics = recording_metrics(recordings->pdata[0]);
    Query query = {recordings, metrics->len ? metrics->pdata[metric % metrics->len] : &cpu_metric};
    g_autoptr(GError) error = NULL;
    reader %= view_count + exporter_count + 1;
    if (reader < view_count) {
        const View *view = all_views[reader];
        query.metric = view->metric ? built_in_metric(view->metric) : query.metric;
        ViewRequest request = {query, .max_rows = 20, .depth = 2};
        request.by = view->options & NEEDS_GROUPS ? "stack" : NULL;
        g_autoptr(Result) result = view_run(view, &request, &error);
        if (result)
            render_result(nowhere(), metric % 2 ? FORMAT_JSON : FORMAT_TEXT, result);
    } else if (reader < view_count + exporter_count) {
        const Exporter *exporter = &all_exporters[reader - view_count];
        if (exporter->write && query_check(&query, &error))
            exporter->write(&query, nowhere(), &error);
    } else {
        g_autoptr(Info) info = info_build(recordings);
        render_info_text(nowhere(), info);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Cursor input = cursor_over(data, size);
    uint8_t reader = cursor_u8(&input);
    uint8_t metric = cursor_u8(&input);
    g_autoptr(GByteArray) file = pack(input);
    g_autoptr(GPtrArray) recordings = merged_open(file_of(file->data, file->len), NULL, NULL);
    if (recordings)
        read_it(recordings, reader, metric);
    return 0;
}
