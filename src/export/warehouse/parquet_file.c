/* Pages, column chunks and the footer. A field's number is that of parquet.thrift, and its name
 * there is in the comment. */
#include "export/warehouse/parquet_file.h"

#include "export/warehouse/parquet_column.h"
#include "export/warehouse/thrift.h"

#include <zstd.h>

#define PARQUET_MAGIC "PAR1"

enum { ROW_GROUP_BYTES = 8 << 20, COMPRESSION_LEVEL = 3, CODEC_ZSTD = 6, REQUIRED = 0 };
enum { PAGE_DATA = 0, PAGE_DICTIONARY = 2 };
enum { CONVERTED_UTF8 = 0, CONVERTED_MICROS = 10, CONVERTED_UINT_32 = 13, CONVERTED_UINT_64 = 14 };

struct ParquetFile {
    const Table *table;
    FILE *out;
    uint64_t offset;
    ParquetColumn columns[MAX_SINK_COLUMNS];
    size_t held_bytes;
    uint64_t row_count;
    GByteArray *groups; /* their metadata, encoded */
    size_t group_count;
};

static void put_bytes(ParquetFile *file, const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, file->out);
    file->offset += size;
}

ParquetFile *parquet_file_new(const Table *table, FILE *out)
{
    ParquetFile *file = g_new(ParquetFile, 1);
    *file = (ParquetFile){table, out, .groups = g_byte_array_new()};
    for (size_t i = 0; i < table->column_count; i++)
        parquet_column_init(&file->columns[i], &table->columns[i]);
    put_bytes(file, PARQUET_MAGIC, strlen(PARQUET_MAGIC));
    return file;
}

/* Returns the page's size before compression. */
static size_t put_page(ParquetFile *file, int kind, const GByteArray *body, size_t count,
                       ParquetEncoding encoding)
{
    size_t room = ZSTD_compressBound(body->len);
    g_autofree void *packed = g_malloc(room);
    size_t size = ZSTD_compress(packed, room, body->data, body->len, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        g_error("cannot compress: %s", ZSTD_getErrorName(size));
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Thrift header = {bytes};
    thrift_integer(&header, 1, THRIFT_I32, (uint64_t)kind); /* type */
    thrift_integer(&header, 2, THRIFT_I32, body->len);      /* uncompressed_page_size */
    thrift_integer(&header, 3, THRIFT_I32, size);           /* compressed_page_size */
    thrift_begin(&header, kind == PAGE_DATA ? 5 : 7);       /* data_ or dictionary_page_header */
    thrift_integer(&header, 1, THRIFT_I32, count);          /* num_values */
    thrift_integer(&header, 2, THRIFT_I32, encoding);       /* encoding */
    if (kind == PAGE_DATA) {
        thrift_integer(&header, 3, THRIFT_I32, ENCODING_RLE); /* definition_level_encoding */
        thrift_integer(&header, 4, THRIFT_I32, ENCODING_RLE); /* repetition_level_encoding */
    }
    thrift_end(&header);
    thrift_end(&header);
    put_bytes(file, bytes->data, bytes->len);
    put_bytes(file, packed, size);
    return bytes->len + body->len;
}

/* Writes the pages, and describes them in `group`. Returns their size before compression. */
static size_t put_chunk(ParquetFile *file, ParquetColumn *values, Thrift *group)
{
    size_t count = values->values->len;
    g_autoptr(GByteArray) dictionary = g_byte_array_new();
    g_autoptr(GByteArray) data = g_byte_array_new();
    g_autoptr(GByteArray) least = g_byte_array_new();
    g_autoptr(GByteArray) most = g_byte_array_new();
    EncodedColumn encoded = {dictionary, data, least, most};
    parquet_column_encode(values, &encoded);
    bool has_dictionary = encoded.encoding == ENCODING_DICTIONARY;
    uint64_t start = file->offset;
    size_t plain_bytes = has_dictionary ? put_page(file, PAGE_DICTIONARY, dictionary,
                                                   encoded.dictionary_count, ENCODING_PLAIN)
                                        : 0;
    uint64_t data_start = file->offset;
    plain_bytes += put_page(file, PAGE_DATA, data, count, encoded.encoding);

    thrift_begin(group, THRIFT_ELEMENT);
    thrift_integer(group, 2, THRIFT_I64, 0);               /* file_offset, which is disused */
    thrift_begin(group, 3);                                /* meta_data */
    thrift_integer(group, 1, THRIFT_I32, values->type);    /* type */
    thrift_list(group, 2, THRIFT_I32, 1 + has_dictionary); /* encodings */
    if (has_dictionary)
        thrift_integer(group, THRIFT_ELEMENT, THRIFT_I32, ENCODING_PLAIN);
    thrift_integer(group, THRIFT_ELEMENT, THRIFT_I32, encoded.encoding);
    thrift_list(group, 3, THRIFT_BINARY, 1); /* path_in_schema */
    thrift_text(group, THRIFT_ELEMENT, values->column->name);
    thrift_integer(group, 4, THRIFT_I32, CODEC_ZSTD);           /* codec */
    thrift_integer(group, 5, THRIFT_I64, count);                /* num_values */
    thrift_integer(group, 6, THRIFT_I64, plain_bytes);          /* total_uncompressed_size */
    thrift_integer(group, 7, THRIFT_I64, file->offset - start); /* total_compressed_size */
    thrift_integer(group, 9, THRIFT_I64, data_start);           /* data_page_offset */
    if (has_dictionary)
        thrift_integer(group, 11, THRIFT_I64, start); /* dictionary_page_offset */
    thrift_begin(group, 12);                          /* statistics */
    thrift_integer(group, 3, THRIFT_I64, 0);          /* null_count */
    if (encoded.has_bounds) {
        thrift_binary(group, 5, most->data, most->len);   /* max_value */
        thrift_binary(group, 6, least->data, least->len); /* min_value */
    }
    thrift_end(group);
    thrift_end(group);
    thrift_end(group);
    return plain_bytes;
}

static void put_row_group(ParquetFile *file)
{
    size_t count = file->columns[0].values->len;
    Thrift group = {file->groups};
    uint64_t plain_bytes = 0;
    thrift_list(&group, 1, THRIFT_STRUCT, file->table->column_count); /* columns */
    for (size_t i = 0; i < file->table->column_count; i++)
        plain_bytes += put_chunk(file, &file->columns[i], &group);
    thrift_integer(&group, 2, THRIFT_I64, plain_bytes); /* total_byte_size */
    thrift_integer(&group, 3, THRIFT_I64, count);       /* num_rows */
    thrift_end(&group);
    file->group_count++;
    file->held_bytes = 0;
}

void parquet_file_add(ParquetFile *file, const SinkValue *row)
{
    for (size_t i = 0; i < file->table->column_count; i++)
        file->held_bytes += parquet_column_add(&file->columns[i], row[i]);
    file->row_count++;
    if (file->held_bytes >= ROW_GROUP_BYTES)
        put_row_group(file);
}

/* Old readers know converted_type, and new ones logicalType, so a column has both. */
static void put_meaning(Thrift *thrift, const ParquetColumn *values)
{
    bool is_wide = values->type == PHYSICAL_INT64;
    if (values->type == PHYSICAL_BYTE_ARRAY) {
        thrift_integer(thrift, 6, THRIFT_I32, CONVERTED_UTF8);
        thrift_begin(thrift, 10);
        thrift_empty(thrift, 1); /* STRING */
    } else if (values->column->unit == timestamp_unit) {
        thrift_integer(thrift, 6, THRIFT_I32, CONVERTED_MICROS);
        thrift_begin(thrift, 10);
        thrift_begin(thrift, 8);      /* TIMESTAMP */
        thrift_bool(thrift, 1, true); /* isAdjustedToUTC */
        thrift_begin(thrift, 2);      /* unit */
        thrift_empty(thrift, 2);      /* MICROS */
        thrift_end(thrift);
        thrift_end(thrift);
    } else if (values->is_unsigned) {
        thrift_integer(thrift, 6, THRIFT_I32, is_wide ? CONVERTED_UINT_64 : CONVERTED_UINT_32);
        thrift_begin(thrift, 10);
        thrift_begin(thrift, 10);                                  /* INTEGER */
        thrift_integer(thrift, 1, THRIFT_BYTE, is_wide ? 64 : 32); /* bitWidth */
        thrift_bool(thrift, 2, false);                             /* isSigned */
        thrift_end(thrift);
    } else {
        return;
    }
    thrift_end(thrift);
}

static void put_schema(const ParquetFile *file, Thrift *footer)
{
    size_t count = file->table->column_count;
    thrift_list(footer, 2, THRIFT_STRUCT, 1 + count); /* schema */
    thrift_begin(footer, THRIFT_ELEMENT);
    thrift_text(footer, 4, "schema");             /* name */
    thrift_integer(footer, 5, THRIFT_I32, count); /* num_children */
    thrift_end(footer);
    for (const ParquetColumn *values = file->columns; values < file->columns + count; values++) {
        thrift_begin(footer, THRIFT_ELEMENT);
        thrift_integer(footer, 1, THRIFT_I32, values->type); /* type */
        thrift_integer(footer, 3, THRIFT_I32, REQUIRED);     /* repetition_type */
        thrift_text(footer, 4, values->column->name);        /* name */
        put_meaning(footer, values);
        thrift_end(footer);
    }
}

void parquet_file_finish(ParquetFile *file, const char *note)
{
    if (file->held_bytes)
        put_row_group(file);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Thrift footer = {bytes};
    thrift_integer(&footer, 1, THRIFT_I32, 1); /* version */
    put_schema(file, &footer);
    thrift_integer(&footer, 3, THRIFT_I64, file->row_count);   /* num_rows */
    thrift_list(&footer, 4, THRIFT_STRUCT, file->group_count); /* row_groups */
    g_byte_array_append(bytes, file->groups->data, file->groups->len);
    if (note) {
        thrift_list(&footer, 5, THRIFT_STRUCT, 1); /* key_value_metadata */
        thrift_begin(&footer, THRIFT_ELEMENT);
        thrift_text(&footer, 1, "kymo");
        thrift_text(&footer, 2, note);
        thrift_end(&footer);
    }
    thrift_text(&footer, 6, "kymo version " KYMO_VERSION " (build release)"); /* created_by */
    thrift_list(&footer, 7, THRIFT_STRUCT, file->table->column_count);        /* column_orders */
    for (size_t i = 0; i < file->table->column_count; i++) {
        thrift_begin(&footer, THRIFT_ELEMENT);
        thrift_empty(&footer, 1); /* TYPE_ORDER */
        thrift_end(&footer);
        parquet_column_clear(&file->columns[i]);
    }
    thrift_end(&footer);
    bytes_put_uint(bytes, bytes->len, sizeof(uint32_t));
    put_bytes(file, bytes->data, bytes->len);
    put_bytes(file, PARQUET_MAGIC, strlen(PARQUET_MAGIC));
    g_byte_array_unref(file->groups);
    g_free(file);
}
