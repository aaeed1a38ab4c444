/* Gathers rows and strings, and writes them as chunks, each after all that it refers to. */
#include "format/writer.h"

#include "format/column_codec.h"
#include "format/row_buffer.h"
#include "util/bytes.h"

#include <errno.h>
#include <unistd.h>
#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include <zstd.h>

enum { COMPRESSION_LEVEL = 3, PENDING_BYTES_LIMIT = 1 << 20, SMALL_CHUNK_ROWS = 4096 };

/* The rows of a bulk table are mostly noise, in which a search for matches finds little. */
enum { BULK_LEVEL = 1, BULK_MIN_MATCH = 7, BULK_HASH_BITS = 6, BULK_SEARCH_STEP = 128 };

struct TableWriter {
    Writer *writer;
    const Table *table;
    uint32_t id;
    RowBuffer rows;
    size_t chunk_rows;
    bool is_bulk;
};

struct Writer {
    int fd;
    int error;
    ZSTD_CCtx *compressor;
    GByteArray *plain;  /* the payload being built */
    GByteArray *packed; /* the same, compressed */
    GByteArray *output; /* whole chunks that are not written yet */

    GPtrArray *tables; /* of TableWriter, by id - 1 */
    GHashTable *table_by_declaration;
    guint declared_count; /* tables whose schemas are in the file */

    StringSet *strings;
    GByteArray *new_strings;
    uint32_t new_string_count;

    RowSink sink;
    StringSet *brief; /* NULL unless it is diverted */
    bool is_paused;
};

static bool is_diverted(const Writer *writer)
{
    return writer->brief;
}

static void write_output(Writer *writer)
{
    for (size_t done = 0; done < writer->output->len && !writer->error;) {
        ssize_t written =
            write(writer->fd, writer->output->data + done, writer->output->len - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            writer->error = errno;
    }
    g_byte_array_set_size(writer->output, 0);
}

/* Adds a chunk whose payload has been compressed to `size` bytes, and empties the payload. */
static void put_packed(Writer *writer, ChunkHeader header, GByteArray *payload, size_t size)
{
    const GByteArray *packed = writer->packed;
    if (ZSTD_isError(size)) {
        writer->error = ENOMEM;
    } else {
        header.plain_bytes = payload->len;
        header.stored_bytes = (uint32_t)size;
        header.payload_crc = checksum(packed->data, size);
        chunk_header_encode(&header, writer->output);
        g_byte_array_append(writer->output, packed->data, (guint)size);
    }
    g_byte_array_set_size(payload, 0);
}

static void put_chunk(Writer *writer, ChunkHeader header, GByteArray *payload)
{
    GByteArray *packed = writer->packed;
    size_t size = 0;
    if (payload->len) {
        g_byte_array_set_size(packed, (guint)ZSTD_compressBound(payload->len));
        size = ZSTD_compressCCtx(writer->compressor, packed->data, packed->len, payload->data,
                                 payload->len, COMPRESSION_LEVEL);
    }
    put_packed(writer, header, payload, size);
}

/* Ends a zstd block after each plane of bytes, so that each gets a Huffman table of its own. */
static size_t compress_planes(Writer *writer, const guint *column_ends, size_t column_count,
                              size_t plane_bytes)
{
    ZSTD_CCtx *compressor = writer->compressor;
    const GByteArray *plain = writer->plain;
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, BULK_LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, BULK_MIN_MATCH);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, BULK_HASH_BITS);
    /* A long step turns Huffman coding off, unless that is asked for too. */
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_targetLength, BULK_SEARCH_STEP);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
    ZSTD_CCtx_setPledgedSrcSize(compressor, plain->len);
    g_byte_array_set_size(writer->packed, (guint)ZSTD_compressBound(2 * (size_t)plain->len));
    ZSTD_outBuffer out = {writer->packed->data, writer->packed->len};
    ZSTD_inBuffer in = {plain->data};
    for (size_t i = 0; i < column_count; i++) {
        for (size_t planes = (column_ends[i] - in.pos + 1) / plane_bytes; planes-- > 0;) {
            in.size = column_ends[i] - planes * plane_bytes;
            if (ZSTD_compressStream2(compressor, &out, &in, ZSTD_e_flush) != 0)
                return SIZE_MAX;
        }
    }
    in.size = plain->len;
    return ZSTD_compressStream2(compressor, &out, &in, ZSTD_e_end) == 0 ? out.pos : SIZE_MAX;
}

static void put_schemas(Writer *writer, guint first)
{
    uint32_t count = 0;
    for (guint i = first; i < writer->tables->len; i++) {
        const TableWriter *table = writer->tables->pdata[i];
        bytes_put_varint(writer->plain, table->id);
        table_encode(table->table, writer->plain);
        count++;
        if (i + 1 == writer->tables->len || writer->plain->len > PENDING_BYTES_LIMIT) {
            put_chunk(writer, (ChunkHeader){.kind = CHUNK_SCHEMAS, .count = count}, writer->plain);
            count = 0;
        }
    }
    writer->declared_count = writer->tables->len;
}

static void put_strings(Writer *writer)
{
    if (!writer->new_string_count)
        return;
    ChunkHeader header = {
        .kind = CHUNK_STRINGS,
        .subject = string_set_last_id(writer->strings) - writer->new_string_count + 1,
        .count = writer->new_string_count,
    };
    put_chunk(writer, header, writer->new_strings);
    writer->new_string_count = 0;
}

/* The rows are in order. */
static void put_row_chunk(const TableWriter *table, const RowBuffer *rows, bool is_bulk)
{
    ChunkHeader header = {.kind = CHUNK_ROWS, .subject = table->id, .count = (uint32_t)rows->count};
    if (table_has_time(table->table)) {
        header.first_time = rows->columns[0][0];
        header.last_time = rows->columns[0][rows->count - 1];
    }
    Writer *writer = table->writer;
    guint column_ends[MAX_COLUMNS];
    for (size_t i = 0; i < rows->column_count; i++) {
        column_encode(rows->columns[i], rows->count, writer->plain);
        column_ends[i] = writer->plain->len;
    }
    if (is_bulk && rows->count == BULK_CHUNK_ROWS)
        put_packed(writer, header, writer->plain,
                   compress_planes(writer, column_ends, rows->column_count, rows->count));
    else
        put_chunk(writer, header, writer->plain);
}

static void put_rows(TableWriter *table)
{
    Writer *writer = table->writer;
    RowBuffer *rows = &table->rows;
    if (!rows->count)
        return;
    if (table_has_time(table->table))
        row_buffer_sort(rows);
    if (is_diverted(writer))
        writer->sink.take_rows(writer->sink.context, &(Batch){table->table, rows, table->is_bulk,
                                                              writer->strings, writer->brief});
    else
        put_row_chunk(table, rows, table->is_bulk);
    rows->count = 0;
}

static void put_tables(Writer *writer, bool dictionaries)
{
    for (guint i = 0; i < writer->tables->len; i++) {
        TableWriter *table = writer->tables->pdata[i];
        if (table->table->is_dictionary == dictionaries)
            put_rows(table);
    }
}

/* Puts out everything that rows may refer to. */
static void put_definitions(Writer *writer)
{
    if (!is_diverted(writer))
        put_schemas(writer, writer->declared_count);
    put_strings(writer);
    put_tables(writer, true);
}

static void put_mark(Writer *writer, ChunkKind kind, uint64_t time)
{
    put_chunk(writer, (ChunkHeader){.kind = kind, .first_time = time, .last_time = time},
              writer->plain);
    write_output(writer);
}

static void free_table(void *pointer)
{
    TableWriter *table = pointer;
    row_buffer_clear(&table->rows);
    g_free(table);
}

static Writer *new_writer(int fd)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){
        .fd = fd,
        .compressor = ZSTD_createCCtx(),
        .plain = g_byte_array_new(),
        .packed = g_byte_array_new(),
        .output = g_byte_array_new(),
        .tables = g_ptr_array_new_with_free_func(free_table),
        .table_by_declaration = g_hash_table_new(NULL, NULL),
        .strings = string_set_new(),
        .new_strings = g_byte_array_new(),
    };
    return writer;
}

Writer *writer_new_diverted(RowSink sink)
{
    Writer *writer = new_writer(-1);
    writer->sink = sink;
    writer->brief = string_set_new();
    return writer;
}

Writer *writer_new(int fd, const FileHeader *header)
{
    Writer *writer = new_writer(fd);
    file_header_encode(header, writer->output);
    write_output(writer);
    return writer;
}

void writer_free(Writer *writer)
{
    ZSTD_freeCCtx(writer->compressor);
    g_byte_array_unref(writer->plain);
    g_byte_array_unref(writer->packed);
    g_byte_array_unref(writer->output);
    g_ptr_array_unref(writer->tables);
    g_hash_table_unref(writer->table_by_declaration);
    string_set_unref(writer->strings);
    g_clear_pointer(&writer->brief, string_set_unref);
    g_byte_array_unref(writer->new_strings);
    g_free(writer);
}

int writer_error(const Writer *writer)
{
    return writer->error;
}

uint32_t writer_string(Writer *writer, const char *text)
{
    uint32_t last_id = string_set_last_id(writer->strings);
    uint32_t id = string_set_add(writer->strings, text);
    if (id <= last_id || is_diverted(writer))
        return id;
    bytes_put_string(writer->new_strings, string_set_text(writer->strings, id));
    if (++writer->new_string_count == MAX_CHUNK_ROWS ||
        writer->new_strings->len > PENDING_BYTES_LIMIT)
        put_strings(writer);
    return id;
}

uint32_t writer_brief_string(Writer *writer, const char *text)
{
    if (!is_diverted(writer))
        return writer_string(writer, text);
    uint32_t id = string_set_add(writer->brief, text);
    return id ? id | BRIEF_STRING : 0;
}

const StringSet *writer_strings(const Writer *writer)
{
    return writer->strings;
}

TableWriter *writer_table(Writer *writer, const Table *table)
{
    TableWriter *handle = g_hash_table_lookup(writer->table_by_declaration, table);
    if (handle)
        return handle;
    handle = g_new(TableWriter, 1);
    *handle = (TableWriter){writer, table, writer->tables->len + 1, row_buffer_for(table),
                            MAX_CHUNK_ROWS};
    g_ptr_array_add(writer->tables, handle);
    g_hash_table_insert(writer->table_by_declaration, (void *)table, handle);
    return handle;
}

void writer_declare_like(Writer *writer, const Writer *other)
{
    for (guint i = 0; i < other->tables->len; i++)
        writer_table(writer, ((const TableWriter *)other->tables->pdata[i])->table);
}

void writer_put_batch(Writer *writer, const Batch *batch)
{
    TableWriter *table = writer_table(writer, batch->table);
    put_definitions(writer);
    put_row_chunk(table, batch->rows, batch->is_bulk);
    write_output(writer);
}

RowBuffer *table_writer_open_bulk(TableWriter *table)
{
    table->is_bulk = true;
    row_buffer_reserve(&table->rows, BULK_CHUNK_ROWS);
    return &table->rows;
}

void table_writer_put(TableWriter *table)
{
    put_definitions(table->writer);
    put_rows(table);
    write_output(table->writer);
}

void table_writer_keep_small(TableWriter *table)
{
    table->chunk_rows = SMALL_CHUNK_ROWS;
}

void writer_pause(Writer *writer, bool is_paused)
{
    writer->is_paused = is_paused;
}

bool table_writer_is_taking(const TableWriter *table)
{
    const Table *declared = table->table;
    return G_LIKELY(!table->writer->is_paused) || declared->is_dictionary || declared->lasting ||
           declared->ignores_pause || !table_has_time(declared);
}

void table_writer_append(TableWriter *table, const uint64_t *values)
{
    if (!table_writer_is_taking(table))
        return;
    row_buffer_append(&table->rows, values);
    if (table->rows.count >= table->chunk_rows)
        table_writer_put(table);
}

void writer_flush(Writer *writer, uint64_t watermark)
{
    put_definitions(writer);
    put_tables(writer, false);
    if (!is_diverted(writer)) {
        put_mark(writer, CHUNK_WATERMARK, watermark);
        return;
    }
    g_autoptr(StringSet) brief = writer->brief;
    writer->brief = string_set_new();
    string_set_seal(brief);
    writer->sink.take_watermark(writer->sink.context, watermark, brief);
}

void writer_finish(Writer *writer, uint64_t end_time)
{
    put_definitions(writer);
    put_tables(writer, false);
    /* A second copy, so that damage to one schema chunk does not cost whole tables. */
    put_schemas(writer, 0);
    put_mark(writer, CHUNK_END, end_time);
}
