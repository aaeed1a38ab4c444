/* A bounded reader of little-endian bytes, through which all parsing goes. Async-signal-safe.
 * A read past the end yields zero and sets `failed`, which stays set: check once, afterwards. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} Cursor;

static inline Cursor cursor_over(const void *bytes, size_t size)
{
    const uint8_t *start = bytes;
    return (Cursor){start, size ? start + size : start, false};
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(Cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* Steps over `size` bytes and returns them, or NULL if there are fewer. */
static inline const uint8_t *cursor_take(Cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    if (size)
        cursor->at += size;
    return bytes;
}

/* Steps over `size` bytes and returns a cursor on them alone. */
static inline Cursor cursor_slice(Cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    Cursor slice = cursor_over(bytes, bytes ? size : 0);
    slice.failed = cursor->failed;
    return slice;
}

/* Copies `size` bytes out, or zeroes if there are fewer. */
static inline void cursor_copy(Cursor *cursor, void *out, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        memset(out, 0, size);
}

/* Reads an unsigned integer of 1 to 8 bytes. */
static inline uint64_t cursor_uint(Cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor_copy(cursor, &value, size);
    return value;
}

/* Reads a signed integer of 1 to 8 bytes. */
static inline int64_t cursor_int(Cursor *cursor, size_t size)
{
    unsigned spare_bits = (64 - 8 * (unsigned)size) % 64;
    return (int64_t)(cursor_uint(cursor, size) << spare_bits) >> spare_bits;
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(Cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    return cursor_uint(cursor, 8);
}

static inline uint64_t cursor_leb128(Cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return value;
    }
    cursor_fail(cursor);
    return 0;
}

static inline uint64_t cursor_varint(Cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

static inline int64_t cursor_signed_varint(Cursor *cursor)
{
    return (int64_t)cursor_leb128(cursor, true);
}

/* Reads a NUL-terminated string in place. Returns "" if it has no end. */
static inline const char *cursor_string(Cursor *cursor)
{
    const uint8_t *end = cursor_left(cursor) ? memchr(cursor->at, 0, cursor_left(cursor)) : NULL;
    if (!end) {
        cursor_fail(cursor);
        return "";
    }
    return (const char *)cursor_take(cursor, (size_t)(end - cursor->at) + 1);
}
