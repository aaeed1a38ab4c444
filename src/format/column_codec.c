/* The column encodings. Each ends in byte planes: all of the values' lowest bytes, then all of
 * their next bytes, and so on. Planes compress well, and unpack with no branch for each value. */
#include "format/column_codec.h"

#include "base/hash.h"
#include "base/vector.h"
#include "util/bytes.h"

typedef enum Encoding { ENCODING_FIXED, ENCODING_DELTA, ENCODING_DICTIONARY } Encoding;

enum { MAX_DICTIONARY_VALUES = 256, DICTIONARY_SLOTS = 1024, MIN_DICTIONARY_ROWS = 64 };

typedef struct Spread {
    uint64_t least;
    unsigned width; /* bytes that the largest value needs, once `least` is taken off */
} Spread;

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Compares as signed, so that a column of -1, 0 and 1 is one byte wide. */
static WITH_WIDE_VECTORS Spread spread_of(const uint64_t *values, size_t count)
{
    int64_t least = count ? (int64_t)values[0] : 0;
    int64_t most = least;
    for (size_t i = 1; i < count; i++) {
        least = MIN(least, (int64_t)values[i]);
        most = MAX(most, (int64_t)values[i]);
    }
    return (Spread){(uint64_t)least, (bit_length((uint64_t)most - (uint64_t)least) + 7) / 8};
}

static WITH_WIDE_VECTORS void put_planes(const uint64_t *values, size_t count, Spread spread,
                                         GByteArray *out)
{
    bytes_put_varint(out, zigzag_encode(spread.least));
    bytes_put_uint(out, spread.width, 1);
    size_t start = out->len;
    g_byte_array_set_size(out, (guint)(start + count * spread.width));
    for (unsigned plane = 0; plane < spread.width; plane++) {
        uint8_t *restrict bytes = out->data + start + plane * count;
        for (size_t i = 0; i < count; i++)
            bytes[i] = (uint8_t)((values[i] - spread.least) >> 8 * plane);
    }
}

static WITH_WIDE_VECTORS void take_planes(Cursor *cursor, uint64_t *restrict values, size_t count)
{
    uint64_t least = zigzag_decode(cursor_varint(cursor));
    unsigned width = cursor_u8(cursor);
    if (width > sizeof *values)
        cursor_fail(cursor);
    const uint8_t *restrict bytes = cursor_take(cursor, (uint64_t)count * width);
    for (size_t i = 0; i < count; i++)
        values[i] = least;
    for (unsigned plane = 0; plane < width && !cursor->failed; plane++)
        for (size_t i = 0; i < count; i++)
            values[i] += (uint64_t)bytes[plane * count + i] << 8 * plane;
}

/* Judges by a few hundred rows whether the differences are clearly shorter than the values. */
static bool suits_delta(const uint64_t *values, size_t count, Spread spread)
{
    uint64_t value_bits = 0;
    uint64_t delta_bits = 0;
    for (size_t i = 1; i < count; i += 1 + count / 256) {
        value_bits += bit_length(values[i] - spread.least);
        delta_bits += bit_length(zigzag_encode(values[i] - values[i - 1])) + 1;
    }
    return delta_bits < value_bits;
}

static WITH_WIDE_VECTORS void put_delta(uint64_t *values, size_t count, GByteArray *out)
{
    bytes_put_varint(out, values[0]);
    for (size_t i = 0; i + 1 < count; i++)
        values[i] = zigzag_encode(values[i + 1] - values[i]);
    put_planes(values, count - 1, spread_of(values, count - 1), out);
}

static void take_delta(Cursor *cursor, uint64_t *values, size_t count)
{
    uint64_t value = cursor_varint(cursor);
    values[0] = value;
    take_planes(cursor, values + 1, count - 1);
    for (size_t i = 1; i < count; i++) {
        value += zigzag_decode(values[i]);
        values[i] = value;
    }
}

/* Returns false, with the values as they were and nothing written, if too many are distinct. */
static bool put_dictionary(uint64_t *values, size_t count, GByteArray *out)
{
    uint64_t distinct[MAX_DICTIONARY_VALUES];
    uint16_t slots[DICTIONARY_SLOTS] = {0}; /* 1 + an index into `distinct` */
    size_t limit = MIN(MAX_DICTIONARY_VALUES, count / 4);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = hash_pair(values[i], 0) % DICTIONARY_SLOTS;
        while (slots[at] && distinct[slots[at] - 1] != values[i])
            at = (at + 1) % DICTIONARY_SLOTS;
        if (!slots[at] && used == limit) {
            while (i-- > 0)
                values[i] = distinct[values[i]];
            return false;
        }
        if (!slots[at]) {
            distinct[used++] = values[i];
            slots[at] = (uint16_t)used;
        }
        values[i] = slots[at] - 1U;
    }
    bytes_put_varint(out, used);
    put_planes(distinct, used, spread_of(distinct, used), out);
    put_planes(values, count, (Spread){0, 1}, out);
    return true;
}

static void take_dictionary(Cursor *cursor, uint64_t *values, size_t count)
{
    uint64_t distinct[MAX_DICTIONARY_VALUES] = {0};
    uint64_t used = cursor_varint(cursor);
    if (used > MAX_DICTIONARY_VALUES) {
        cursor_fail(cursor);
        return;
    }
    take_planes(cursor, distinct, used);
    take_planes(cursor, values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = distinct[values[i] % MAX_DICTIONARY_VALUES];
}

void column_encode(uint64_t *values, size_t count, GByteArray *out)
{
    guint start = out->len;
    bytes_put_uint(out, 0, 1 + 4);
    Spread spread = spread_of(values, count);
    Encoding encoding = ENCODING_FIXED;
    if (spread.width > 1 && count >= MIN_DICTIONARY_ROWS && put_dictionary(values, count, out)) {
        encoding = ENCODING_DICTIONARY;
    } else if (spread.width && suits_delta(values, count, spread)) {
        encoding = ENCODING_DELTA;
        put_delta(values, count, out);
    } else {
        put_planes(values, count, spread, out);
    }
    uint32_t size = GUINT32_TO_LE(out->len - start - 1 - 4);
    out->data[start] = (uint8_t)encoding;
    memcpy(out->data + start + 1, &size, sizeof size);
}

bool column_decode(Cursor *cursor, uint64_t *values, size_t count)
{
    uint8_t encoding = cursor_u8(cursor);
    Cursor body = cursor_slice(cursor, cursor_u32(cursor));
    if (!values)
        return !cursor->failed;
    if (encoding == ENCODING_FIXED)
        take_planes(&body, values, count);
    else if (encoding == ENCODING_DELTA)
        take_delta(&body, values, count);
    else if (encoding == ENCODING_DICTIONARY)
        take_dictionary(&body, values, count);
    else
        cursor_fail(&body);
    return !body.failed;
}
