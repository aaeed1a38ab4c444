/* Writes Thrift's compact protocol, in which Parquet keeps its metadata. */
#pragma once

#include "util/bytes.h"

#include <stdbool.h>

typedef enum ThriftType {
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_BYTE = 3,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
} ThriftType;

enum { MAX_THRIFT_DEPTH = 8, THRIFT_ELEMENT = 0 };

/* It begins inside a struct. Each field must be from 1 to 15 above the one before it; in a list,
 * give THRIFT_ELEMENT for the field. */
typedef struct Thrift {
    GByteArray *out;
    int depth;
    int last_fields[MAX_THRIFT_DEPTH];
} Thrift;

static inline void thrift_field(Thrift *thrift, int field, ThriftType type)
{
    if (field == THRIFT_ELEMENT)
        return;
    bytes_put_uint(thrift->out, (uint64_t)(field - thrift->last_fields[thrift->depth]) << 4 | type,
                   1);
    thrift->last_fields[thrift->depth] = field;
}

static inline void thrift_integer(Thrift *thrift, int field, ThriftType type, uint64_t value)
{
    thrift_field(thrift, field, type);
    bytes_put_varint(thrift->out, type == THRIFT_BYTE ? value : zigzag_encode(value));
}

static inline void thrift_bool(Thrift *thrift, int field, bool value)
{
    thrift_field(thrift, field, value ? THRIFT_TRUE : THRIFT_FALSE);
}

static inline void thrift_binary(Thrift *thrift, int field, const void *bytes, size_t size)
{
    thrift_field(thrift, field, THRIFT_BINARY);
    bytes_put_varint(thrift->out, size);
    g_byte_array_append(thrift->out, bytes, (guint)size);
}

static inline void thrift_text(Thrift *thrift, int field, const char *text)
{
    thrift_binary(thrift, field, text, strlen(text));
}

static inline void thrift_list(Thrift *thrift, int field, ThriftType type, size_t count)
{
    thrift_field(thrift, field, THRIFT_LIST);
    bytes_put_uint(thrift->out, MIN(count, 15) << 4 | type, 1);
    if (count >= 15)
        bytes_put_varint(thrift->out, count);
}

static inline void thrift_begin(Thrift *thrift, int field)
{
    thrift_field(thrift, field, THRIFT_STRUCT);
    thrift->last_fields[++thrift->depth] = 0;
}

static inline void thrift_end(Thrift *thrift)
{
    bytes_put_uint(thrift->out, 0, 1);
    thrift->depth--;
}

/* Writes a struct with no fields, as a member of a union often is. */
static inline void thrift_empty(Thrift *thrift, int field)
{
    thrift_begin(thrift, field);
    thrift_end(thrift);
}
