/* Finds the intact chunks of a file, and unpacks their payloads. */
#pragma once

#include "base/cursor.h"
#include "format/layout.h"

typedef struct Chunk {
    ChunkHeader header;
    uint64_t payload_offset;
    uint64_t watermark; /* no row of this chunk, or of a later one, is older */
} Chunk;

typedef struct ChunkFile {
    int fd;
    uint64_t base; /* where it starts in `fd`; all offsets count from there */
    uint64_t size; /* when it was opened: what is appended later is not read */
    FileHeader header;
    bool header_is_damaged;
    bool is_trusted; /* its payloads are not checked, and so not read until they are unpacked */

    uint64_t next_offset;
    uint64_t watermark;
    uint64_t damaged_bytes; /* passed over by chunk_file_next */
    uint64_t first_damage_offset;
    int read_error; /* an errno, or 0 */

    GByteArray *stored;
    GByteArray *plain;
    struct ZSTD_DCtx_s *decompressor;
} ChunkFile;

/* Fails if the file is not a recording that this version can read. */
ChunkFile *chunk_file_open(const char *path, GError **error);

/* Opens the `size` bytes at `offset` of a file as a file of their own. */
ChunkFile *chunk_file_open_part(const ChunkFile *whole, uint64_t offset, uint64_t size,
                                const char *name, GError **error);
void chunk_file_close(ChunkFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChunkFile, chunk_file_close)

/* Gives the next chunk whose checksums hold, passing over damage. Returns false at the end. */
bool chunk_file_next(ChunkFile *file, Chunk *chunk);

/* Returns a chunk's payload, valid until the next call on this file. A failed cursor if it cannot
 * be unpacked. */
Cursor chunk_file_unpack(ChunkFile *file, const Chunk *chunk);
