/* Checks a file's header, steps through its chunks and finds its place again after damage. */
#include "format/chunk_file.h"

#include "util/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { SEARCH_BYTES = 1 << 16 };

/* Fills file->stored with up to `size` bytes. Returns whether there were that many. */
static bool read_at(ChunkFile *file, uint64_t offset, size_t size)
{
    g_byte_array_set_size(file->stored, (guint)MIN(size, file->size - MIN(offset, file->size)));
    ssize_t got =
        pread(file->fd, file->stored->data, file->stored->len, (off_t)(file->base + offset));
    if (got < 0)
        file->read_error = errno;
    g_byte_array_set_size(file->stored, (guint)MAX(got, 0));
    return file->stored->len == size;
}

/* Returns the offset of the first sound chunk header at or after `offset`, or the file's size. */
static uint64_t find_header(ChunkFile *file, uint64_t offset)
{
    for (; offset < file->size; offset += SEARCH_BYTES) {
        read_at(file, offset, SEARCH_BYTES + CHUNK_HEADER_BYTES);
        ChunkHeader header;
        for (size_t at = 0; at + CHUNK_HEADER_BYTES <= file->stored->len; at++)
            if (file->stored->data[at] == (uint8_t)CHUNK_SYNC[0] &&
                chunk_header_decode(file->stored->data + at, &header))
                return offset + at;
    }
    return file->size;
}

static bool has_first_chunk(ChunkFile *file)
{
    ChunkHeader header;
    return read_at(file, FILE_HEADER_BYTES, CHUNK_HEADER_BYTES) &&
           chunk_header_decode(file->stored->data, &header);
}

static bool read_header(ChunkFile *file, const char *path, GError **error)
{
    uint8_t bytes[FILE_HEADER_BYTES] = {0};
    bool is_whole = read_at(file, 0, sizeof bytes);
    size_t size = file->stored->len;
    if (file->read_error)
        return fail(error, "%s: cannot read it: %s", path, g_strerror(file->read_error));
    if (!size)
        return fail(error, "%s: the file is empty; make a recording with 'kymo record'", path);
    memcpy(bytes, file->stored->data, size);
    bool has_magic = memcmp(bytes, FILE_MAGIC, MIN(size, FILE_MAGIC_BYTES)) == 0;
    if (!has_magic && !has_first_chunk(file))
        return fail(error, "%s: not a kymo recording%s", path,
                    memcmp(bytes, "PERFILE2", 8) == 0 ? ", but a file of perf's" : "");

    file->header_is_damaged = !file_header_decode(bytes, &file->header);
    /* A newer format may lay out its header in another way, so the checksum has no say here. */
    if (has_magic && file->header.major > FORMAT_MAJOR)
        return fail(error, "%s: written by format %u, and this kymo reads up to %u; upgrade kymo",
                    path, file->header.major, FORMAT_MAJOR);
    if (!is_whole)
        return fail(error, "%s: cut short at %zu bytes, inside its header; nothing can be read",
                    path, size);
    if (file->header_is_damaged)
        file->header = (FileHeader){.major = FORMAT_MAJOR};
    return true;
}

static bool open_regular(ChunkFile *file, const char *path, GError **error)
{
    struct stat status;
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return fail(error, "%s: %s%s", path, g_strerror(errno),
                    errno == ENOENT ? "; make a recording with 'kymo record', or name one" : "");
    if (S_ISDIR(status.st_mode))
        return fail(error, "%s: is a directory, not a recording", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s: not a regular file; save the recording to one first", path);
    file->size = (uint64_t)status.st_size;
    return true;
}

static ChunkFile *new_file(void)
{
    ChunkFile *file = g_new0(ChunkFile, 1);
    file->next_offset = FILE_HEADER_BYTES;
    file->stored = g_byte_array_new();
    file->plain = g_byte_array_new();
    file->decompressor = ZSTD_createDCtx();
    return file;
}

ChunkFile *chunk_file_open_part(const ChunkFile *whole, uint64_t offset, uint64_t size,
                                const char *name, GError **error)
{
    g_autoptr(ChunkFile) file = new_file();
    file->fd = fcntl(whole->fd, F_DUPFD_CLOEXEC, 0);
    file->base = whole->base + offset;
    file->size = size;
    if (file->fd < 0)
        fail(error, "%s: %s", name, g_strerror(errno));
    return file->fd >= 0 && read_header(file, name, error) ? g_steal_pointer(&file) : NULL;
}

ChunkFile *chunk_file_open(const char *path, GError **error)
{
    ChunkFile *file = new_file();
    if (!open_regular(file, path, error) || !read_header(file, path, error))
        g_clear_pointer(&file, chunk_file_close);
    return file;
}

void chunk_file_close(ChunkFile *file)
{
    if (file->fd >= 0)
        close(file->fd);
    g_byte_array_unref(file->stored);
    g_byte_array_unref(file->plain);
    ZSTD_freeDCtx(file->decompressor);
    g_free(file);
}

static bool read_payload(ChunkFile *file, const Chunk *chunk)
{
    return read_at(file, chunk->payload_offset, chunk->header.stored_bytes);
}

static bool is_intact(ChunkFile *file, const Chunk *chunk)
{
    return read_payload(file, chunk) &&
           checksum(file->stored->data, file->stored->len) == chunk->header.payload_crc;
}

bool chunk_file_next(ChunkFile *file, Chunk *chunk)
{
    while (file->next_offset + CHUNK_HEADER_BYTES <= file->size) {
        uint64_t offset = file->next_offset;
        chunk->payload_offset = offset + CHUNK_HEADER_BYTES;
        bool has_header = read_at(file, offset, CHUNK_HEADER_BYTES) &&
                          chunk_header_decode(file->stored->data, &chunk->header);
        bool is_whole =
            has_header && chunk->payload_offset + chunk->header.stored_bytes <= file->size;
        if (is_whole && (file->is_trusted || is_intact(file, chunk))) {
            file->next_offset = chunk->payload_offset + chunk->header.stored_bytes;
            chunk->watermark = file->watermark;
            if (chunk->header.kind == CHUNK_WATERMARK || chunk->header.kind == CHUNK_END)
                file->watermark = MAX(file->watermark, chunk->header.last_time);
            return true;
        }
        uint64_t next_offset = find_header(file, offset + 1);
        /* A last chunk that runs past the end was cut, or is being written: that is no damage. */
        if (has_header && !is_whole && next_offset == file->size)
            return false;
        if (!file->damaged_bytes)
            file->first_damage_offset = offset;
        file->damaged_bytes += next_offset - offset;
        file->next_offset = next_offset;
    }
    return false;
}

Cursor chunk_file_unpack(ChunkFile *file, const Chunk *chunk)
{
    GByteArray *plain = file->plain;
    g_byte_array_set_size(plain, chunk->header.plain_bytes);
    Cursor payload = cursor_over(plain->data, plain->len);
    if (!read_payload(file, chunk) ||
        ZSTD_decompressDCtx(file->decompressor, plain->data, plain->len, file->stored->data,
                            file->stored->len) != plain->len)
        cursor_fail(&payload);
    return payload;
}
