/* The fixed-size parts of the file: its header and the headers of chunks. See docs/format.md. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define RECORDING_SUFFIX ".kymo"
#define FILE_MAGIC "\x89KYMO\r\n\x1a"
#define CHUNK_SYNC "\xf5kyc"

enum {
    FORMAT_MAJOR = 1,
    FORMAT_MINOR = 0,
    FILE_MAGIC_BYTES = 8,
    FILE_HEADER_BYTES = 128,
    CHUNK_SYNC_BYTES = 4,
    CHUNK_HEADER_BYTES = 48,
    ID_BYTES = 16,
    HOST_BYTES = 64,
    MAX_CHUNK_ROWS = 1 << 16,
    MAX_CHUNK_BYTES = 64 << 20, /* before or after compression */
    MAX_STRING_BYTES = 1 << 16,
};

typedef struct FileHeader {
    uint16_t major;
    uint16_t minor;
    uint8_t recording_id[ID_BYTES];
    uint8_t boot_id[ID_BYTES];
    uint64_t realtime_ns; /* the start of the recording, on both clocks */
    uint64_t monotonic_ns;
    char host[HOST_BYTES + 1];
} FileHeader;

typedef enum ChunkKind {
    CHUNK_SCHEMAS = 1,
    CHUNK_STRINGS = 2,
    CHUNK_ROWS = 3,
    CHUNK_WATERMARK = 4,
    CHUNK_END = 5,
    CHUNK_MEMBER = 6, /* in a merged file: a whole recording follows */
} ChunkKind;

typedef struct ChunkHeader {
    uint32_t kind;
    uint32_t subject; /* rows: the id of the table; strings: the id of the first */
    uint32_t count;   /* of rows, strings or schemas */
    uint32_t stored_bytes;
    uint32_t plain_bytes;
    uint32_t payload_crc;
    uint64_t first_time;
    uint64_t last_time;
} ChunkHeader;

/* Returns the header of a new recording that starts now, on this machine. */
FileHeader file_header_for_now(void);

void file_header_encode(const FileHeader *header, GByteArray *out);

/* Returns false if the checksum is wrong. The fields are filled in either way. */
bool file_header_decode(const uint8_t bytes[FILE_HEADER_BYTES], FileHeader *header);

void chunk_header_encode(const ChunkHeader *header, GByteArray *out);

/* Returns false unless the sync word, checksum and sizes are all in order. */
bool chunk_header_decode(const uint8_t bytes[CHUNK_HEADER_BYTES], ChunkHeader *header);

uint32_t checksum(const void *bytes, size_t size);
