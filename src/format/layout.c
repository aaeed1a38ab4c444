/* Converts file and chunk headers to and from bytes. */
#include "format/layout.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "util/bytes.h"

#include <libdeflate.h>

uint32_t checksum(const void *bytes, size_t size)
{
    return libdeflate_crc32(0, bytes, size);
}

static void parse_uuid(const char *text, uint8_t id[ID_BYTES])
{
    for (size_t digits = 0; *text && digits < 2UL * ID_BYTES; text++) {
        if (!g_ascii_isxdigit(*text))
            continue;
        id[digits / 2] = (uint8_t)(id[digits / 2] << 4 | g_ascii_xdigit_value(*text));
        digits++;
    }
}

FileHeader file_header_for_now(void)
{
    FileHeader header = {.major = FORMAT_MAJOR, .minor = FORMAT_MINOR};
    g_autofree char *recording_id = g_uuid_string_random();
    parse_uuid(recording_id, header.recording_id);
    g_autofree char *boot_id = NULL;
    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL))
        parse_uuid(boot_id, header.boot_id);
    g_strlcpy(header.host, g_get_host_name(), sizeof header.host);
    header.realtime_ns = clock_read_ns(CLOCK_REALTIME);
    header.monotonic_ns = clock_now_ns();
    return header;
}

static void put_checksum(GByteArray *out, guint start)
{
    bytes_put_uint(out, checksum(out->data + start, out->len - start), 4);
}

void file_header_encode(const FileHeader *header, GByteArray *out)
{
    guint start = out->len;
    g_byte_array_append(out, (const guint8 *)FILE_MAGIC, FILE_MAGIC_BYTES);
    bytes_put_uint(out, header->major, 2);
    bytes_put_uint(out, header->minor, 2);
    g_byte_array_append(out, header->recording_id, ID_BYTES);
    g_byte_array_append(out, header->boot_id, ID_BYTES);
    bytes_put_uint(out, header->realtime_ns, 8);
    bytes_put_uint(out, header->monotonic_ns, 8);
    g_byte_array_append(out, (const guint8 *)header->host, HOST_BYTES);
    put_checksum(out, start);
}

bool file_header_decode(const uint8_t bytes[FILE_HEADER_BYTES], FileHeader *header)
{
    Cursor cursor = cursor_over(bytes, FILE_HEADER_BYTES);
    cursor_take(&cursor, FILE_MAGIC_BYTES);
    header->major = cursor_u16(&cursor);
    header->minor = cursor_u16(&cursor);
    cursor_copy(&cursor, header->recording_id, ID_BYTES);
    cursor_copy(&cursor, header->boot_id, ID_BYTES);
    header->realtime_ns = cursor_u64(&cursor);
    header->monotonic_ns = cursor_u64(&cursor);
    cursor_copy(&cursor, header->host, HOST_BYTES);
    header->host[HOST_BYTES] = '\0';
    return cursor_u32(&cursor) == checksum(bytes, FILE_HEADER_BYTES - 4);
}

void chunk_header_encode(const ChunkHeader *header, GByteArray *out)
{
    guint start = out->len;
    g_byte_array_append(out, (const guint8 *)CHUNK_SYNC, CHUNK_SYNC_BYTES);
    const uint32_t words[] = {header->kind,         header->subject,     header->count,
                              header->stored_bytes, header->plain_bytes, header->payload_crc};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        bytes_put_uint(out, words[i], 4);
    bytes_put_uint(out, header->first_time, 8);
    bytes_put_uint(out, header->last_time, 8);
    put_checksum(out, start);
}

bool chunk_header_decode(const uint8_t bytes[CHUNK_HEADER_BYTES], ChunkHeader *header)
{
    if (memcmp(bytes, CHUNK_SYNC, CHUNK_SYNC_BYTES) != 0)
        return false;
    Cursor cursor = cursor_over(bytes + CHUNK_SYNC_BYTES, CHUNK_HEADER_BYTES - CHUNK_SYNC_BYTES);
    uint32_t *const words[] = {&header->kind,         &header->subject,     &header->count,
                               &header->stored_bytes, &header->plain_bytes, &header->payload_crc};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        *words[i] = cursor_u32(&cursor);
    header->first_time = cursor_u64(&cursor);
    header->last_time = cursor_u64(&cursor);
    return cursor_u32(&cursor) == checksum(bytes, CHUNK_HEADER_BYTES - 4) &&
           header->stored_bytes <= MAX_CHUNK_BYTES && header->plain_bytes <= MAX_CHUNK_BYTES;
}
