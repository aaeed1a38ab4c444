/* Appends the file's integers and strings to a byte array; base/cursor.h reads them. */
#pragma once

#include "base/varint.h"

#include <glib.h>
#include <string.h>

/* Appends a little-endian integer of 1 to 8 bytes. */
static inline void bytes_put_uint(GByteArray *bytes, uint64_t value, size_t size)
{
    uint64_t little = GUINT64_TO_LE(value);
    g_byte_array_append(bytes, (const guint8 *)&little, (guint)size);
}

static inline void bytes_put_varint(GByteArray *bytes, uint64_t value)
{
    uint8_t encoded[VARINT_MAX_BYTES];
    g_byte_array_append(bytes, encoded, (guint)varint_put(encoded, value));
}

/* Appends the text and its NUL. NULL is written as "". */
static inline void bytes_put_string(GByteArray *bytes, const char *text)
{
    text = text ? text : "";
    g_byte_array_append(bytes, (const guint8 *)text, (guint)strlen(text) + 1);
}
