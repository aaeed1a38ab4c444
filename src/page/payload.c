/* A column is stored as planes: the lowest byte of every value, then the next, and so on. Deflate
 * then models each byte apart, and the page rebuilds a million values in a few milliseconds. */
#include "page/payload.h"

#include "util/printable.h"

#include <libdeflate.h>

enum { DEFLATE_LEVEL = 6 };

Payload *payload_new(void)
{
    Payload *payload = g_new(Payload, 1);
    *payload =
        (Payload){json_object(), json_array(),
                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), g_byte_array_new()};
    json_object_set_new(payload->document, "texts", payload->texts);
    payload_text(payload, "");
    return payload;
}

void payload_free(Payload *payload)
{
    json_decref(payload->document);
    g_hash_table_unref(payload->text_ids);
    g_byte_array_unref(payload->planes);
    g_free(payload);
}

json_t *json_printable(const char *text)
{
    g_autofree char *safe = printable(text ? text : "");
    return json_string_nocheck(safe);
}

json_t *json_printables(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, json_printable(texts->pdata[i]));
    return array;
}

uint32_t payload_text(Payload *payload, const char *text)
{
    void *id;
    if (!g_hash_table_lookup_extended(payload->text_ids, text, NULL, &id)) {
        id = GSIZE_TO_POINTER(json_array_size(payload->texts));
        g_hash_table_insert(payload->text_ids, g_strdup(text), id);
        json_array_append_new(payload->texts, json_printable(text));
    }
    return GPOINTER_TO_UINT(id);
}

GArray *number_rows_new(size_t column_count)
{
    return g_array_new(false, true, (guint)(column_count * sizeof(uint64_t)));
}

json_t *payload_pack(Payload *payload, const GArray *rows, size_t column)
{
    size_t count = rows->len;
    g_autofree uint64_t *values = g_new(uint64_t, count + 1);
    bool rises = true;
    uint64_t least = count ? INT64_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = number_row(rows, i)[column];
        rises &= !i || values[i] >= values[i - 1];
        least = MIN(least, values[i]);
    }
    uint64_t bits = 0;
    for (size_t i = count; i-- > 0;)
        bits |= values[i] -= rises && i ? values[i - 1] : least;
    size_t offset = payload->planes->len;
    size_t width = bits ? (g_bit_storage(bits) + 7) / 8 : 0;
    g_byte_array_set_size(payload->planes, (guint)(offset + width * count));
    for (size_t plane = 0; plane < width; plane++)
        for (size_t i = 0; i < count; i++)
            payload->planes->data[offset + plane * count + i] = (uint8_t)(values[i] >> 8 * plane);
    return json_pack("{sI sI sI sI sb}", "offset", (json_int_t)offset, "count", (json_int_t)count,
                     "width", (json_int_t)width, "least", (json_int_t)least, "rises", rises);
}

json_t *payload_pack_named(Payload *payload, const GArray *rows, const char *const *names)
{
    json_t *object = json_object();
    for (size_t i = 0; names[i]; i++)
        json_object_set_new(object, names[i], payload_pack(payload, rows, i));
    return object;
}

char *payload_encode(Payload *payload)
{
    char *text = json_dumps(payload->document, JSON_COMPACT);
    GByteArray *whole = g_byte_array_prepend(payload->planes, (guint8 *)text, strlen(text) + 1);
    free(text);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    if (!deflater)
        g_error("failed to allocate a compressor");
    size_t size = libdeflate_zlib_compress_bound(deflater, whole->len);
    g_autofree guchar *deflated = g_malloc(size);
    size = libdeflate_zlib_compress(deflater, whole->data, whole->len, deflated, size);
    libdeflate_free_compressor(deflater);
    return g_base64_encode(deflated, size);
}
