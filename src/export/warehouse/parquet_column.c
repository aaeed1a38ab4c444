/* Chooses among the dictionary, delta and plain encodings, as Parquet's Encodings.md has them. */
#include "export/warehouse/parquet_column.h"

#include "util/bytes.h"
#include "util/id_map.h"

#include <math.h>

enum { DELTA_BLOCK = 128, DELTA_MINIBLOCKS = 4, DELTA_MINIBLOCK = DELTA_BLOCK / DELTA_MINIBLOCKS };
enum { MAX_BOUND_BYTES = 128, TEXT_OVERHEAD_BYTES = 96 };

void parquet_column_init(ParquetColumn *values, const Column *column)
{
    ColumnType type = column->type;
    *values = (ParquetColumn){
        column,
        PHYSICAL_INT64,
        .is_unsigned = type == COLUMN_U32 || type == COLUMN_U64 || type == COLUMN_ADDRESS,
        .values = g_array_new(false, false, sizeof(uint64_t)),
        .texts = g_ptr_array_new_with_free_func(g_free),
        .text_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (type == COLUMN_BOOL)
        values->type = PHYSICAL_BOOLEAN;
    else if (type == COLUMN_I32 || type == COLUMN_U32)
        values->type = PHYSICAL_INT32;
    else if (type == COLUMN_F64)
        values->type = PHYSICAL_DOUBLE;
    else if (type == COLUMN_STRING || type == COLUMN_ENUM)
        values->type = PHYSICAL_BYTE_ARRAY;
}

void parquet_column_clear(ParquetColumn *values)
{
    g_array_unref(values->values);
    g_ptr_array_unref(values->texts);
    g_hash_table_unref(values->text_ids);
}

size_t parquet_column_add(ParquetColumn *values, SinkValue value)
{
    size_t size = sizeof value;
    if (values->type == PHYSICAL_BYTE_ARRAY) {
        guint id = GPOINTER_TO_UINT(g_hash_table_lookup(values->text_ids, value.text));
        if (!id) {
            g_ptr_array_add(values->texts, g_utf8_make_valid(value.text, -1));
            id = values->texts->len;
            g_hash_table_insert(values->text_ids, g_strdup(value.text), GUINT_TO_POINTER(id));
            size += 2 * strlen(value.text) + TEXT_OVERHEAD_BYTES;
        }
        value.bits = id - 1;
    } else if (values->type == PHYSICAL_BOOLEAN) {
        value.bits = value.bits != 0;
    } else if (values->type == PHYSICAL_INT32) {
        value.bits = values->is_unsigned ? (uint32_t)value.bits : (uint64_t)(int32_t)value.bits;
    }
    g_array_append_val(values->values, value.bits);
    return size;
}

static unsigned bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Packs from the lowest bit up, and pads with zeroes to `padded` values, a multiple of 8. */
static void pack_bits(GByteArray *out, const uint64_t *values, size_t count, size_t padded,
                      unsigned width)
{
    guint at = out->len;
    g_byte_array_set_size(out, at + (guint)(padded / 8 * width));
    unsigned __int128 held = 0;
    unsigned held_bits = 0;
    for (size_t i = 0; i < padded; i++) {
        held |= (unsigned __int128)(i < count ? values[i] : 0) << held_bits;
        for (held_bits += width; held_bits >= 8; held_bits -= 8, held >>= 8)
            out->data[at++] = (uint8_t)held;
    }
}

/* zstd finds repeats only in values that keep their place within bytes. */
static void encode_indexes(GByteArray *out, const uint64_t *indexes, size_t count, size_t distinct)
{
    unsigned width = bit_width(distinct - 1);
    width = width <= 2 ? MAX(width, 1) : width <= 4 ? 4 : (width + 7) / 8 * 8;
    bytes_put_uint(out, width, 1);
    if (distinct == 1) {
        bytes_put_varint(out, count << 1);
        bytes_put_uint(out, 0, 1);
        return;
    }
    bytes_put_varint(out, (count + 7) / 8 << 1 | 1);
    pack_bits(out, indexes, count, (count + 7) / 8 * 8, width);
}

static void encode_delta_block(GByteArray *out, const uint64_t *before, size_t count)
{
    uint64_t deltas[DELTA_BLOCK];
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        deltas[i] = before[i + 1] - before[i];
        least = MIN(least, (int64_t)deltas[i]);
    }
    uint64_t bits[DELTA_MINIBLOCKS] = {0};
    for (size_t i = 0; i < count; i++) {
        deltas[i] -= (uint64_t)least;
        bits[i / DELTA_MINIBLOCK] |= deltas[i];
    }
    bytes_put_varint(out, zigzag_encode((uint64_t)least));
    for (size_t i = 0; i < DELTA_MINIBLOCKS; i++)
        bytes_put_uint(out, bit_width(bits[i]), 1);
    for (size_t first = 0; first < count; first += DELTA_MINIBLOCK)
        pack_bits(out, deltas + first, count - first, DELTA_MINIBLOCK,
                  bit_width(bits[first / DELTA_MINIBLOCK]));
}

static void encode_deltas(GByteArray *out, const uint64_t *values, size_t count)
{
    bytes_put_varint(out, DELTA_BLOCK);
    bytes_put_varint(out, DELTA_MINIBLOCKS);
    bytes_put_varint(out, count);
    bytes_put_varint(out, zigzag_encode(values[0]));
    for (size_t first = 0; first + 1 < count; first += DELTA_BLOCK)
        encode_delta_block(out, values + first, MIN(count - 1 - first, DELTA_BLOCK));
}

static size_t plain_size(const ParquetColumn *values)
{
    return values->type == PHYSICAL_BOOLEAN ? 1 : values->type == PHYSICAL_INT32 ? 4 : 8;
}

/* Returns false, and encodes nothing, if too many of the values are distinct. */
static bool encode_by_dictionary(const ParquetColumn *values, EncodedColumn *encoded)
{
    size_t count = values->values->len;
    g_autofree uint64_t *indexes = g_new(uint64_t, count);
    IdMap ids = {0};
    for (size_t i = 0; i < count && ids.count <= count / 2; i++) {
        uint64_t value = g_array_index(values->values, uint64_t, i);
        uint32_t *id = id_map_slot(&ids, value, 0);
        if (!*id) {
            *id = (uint32_t)ids.count;
            bytes_put_uint(encoded->dictionary, value, plain_size(values));
        }
        indexes[i] = *id - 1;
    }
    encoded->dictionary_count = ids.count <= count / 2 ? ids.count : 0;
    id_map_clear(&ids);
    if (encoded->dictionary_count)
        encode_indexes(encoded->data, indexes, count, encoded->dictionary_count);
    return encoded->dictionary_count;
}

static bool is_below(const ParquetColumn *values, uint64_t left, uint64_t right)
{
    if (values->type == PHYSICAL_DOUBLE)
        return real_of_bits(left) < real_of_bits(right);
    return values->is_unsigned ? left < right : (int64_t)left < (int64_t)right;
}

static void find_bounds(const ParquetColumn *values, EncodedColumn *encoded)
{
    const uint64_t *all = (const void *)values->values->data;
    bool is_real = values->type == PHYSICAL_DOUBLE;
    uint64_t least = all[0];
    uint64_t most = all[0];
    for (size_t i = 0; i < values->values->len; i++) {
        if (is_real && isnan(real_of_bits(all[i])))
            return;
        least = is_below(values, all[i], least) ? all[i] : least;
        most = is_below(values, most, all[i]) ? all[i] : most;
    }
    /* A bound of 0 must take in both zeroes. */
    least = is_real && real_of_bits(least) == 0 ? 1ULL << 63 : least;
    most = is_real && real_of_bits(most) == 0 ? 0 : most;
    bytes_put_uint(encoded->least, least, plain_size(values));
    bytes_put_uint(encoded->most, most, plain_size(values));
    encoded->has_bounds = true;
}

static void encode_numbers(const ParquetColumn *values, EncodedColumn *encoded)
{
    const uint64_t *all = (const void *)values->values->data;
    size_t count = values->values->len;
    bool is_time = values->column->type == COLUMN_TIME || values->column->unit == timestamp_unit;
    find_bounds(values, encoded);
    if (values->type == PHYSICAL_BOOLEAN) {
        pack_bits(encoded->data, all, count, (count + 7) / 8 * 8, 1);
    } else if (!is_time && encode_by_dictionary(values, encoded)) {
        encoded->encoding = ENCODING_DICTIONARY;
    } else if (values->type == PHYSICAL_INT64 && values->column->type != COLUMN_STACK) {
        encoded->encoding = ENCODING_DELTA;
        encode_deltas(encoded->data, all, count);
    } else {
        for (size_t i = 0; i < count; i++)
            bytes_put_uint(encoded->data, all[i], plain_size(values));
    }
}

static void encode_texts(const ParquetColumn *values, EncodedColumn *encoded)
{
    const char *least = values->texts->pdata[0];
    const char *most = least;
    for (guint i = 0; i < values->texts->len; i++) {
        const char *text = values->texts->pdata[i];
        least = strcmp(text, least) < 0 ? text : least;
        most = strcmp(text, most) > 0 ? text : most;
        bytes_put_uint(encoded->dictionary, strlen(text), sizeof(uint32_t));
        g_byte_array_append(encoded->dictionary, (const guint8 *)text, (guint)strlen(text));
    }
    encoded->has_bounds = MAX(strlen(least), strlen(most)) <= MAX_BOUND_BYTES;
    g_byte_array_append(encoded->least, (const guint8 *)least, (guint)strlen(least));
    g_byte_array_append(encoded->most, (const guint8 *)most, (guint)strlen(most));
    encoded->encoding = ENCODING_DICTIONARY;
    encoded->dictionary_count = values->texts->len;
    encode_indexes(encoded->data, (const void *)values->values->data, values->values->len,
                   values->texts->len);
}

void parquet_column_encode(ParquetColumn *values, EncodedColumn *encoded)
{
    if (values->type == PHYSICAL_BYTE_ARRAY)
        encode_texts(values, encoded);
    else
        encode_numbers(values, encoded);
    g_array_set_size(values->values, 0);
    g_ptr_array_set_size(values->texts, 0);
    g_hash_table_remove_all(values->text_ids);
}
