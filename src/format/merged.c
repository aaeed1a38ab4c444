/* Reads and writes the chunks that hold recordings apart. */
#include "format/merged.h"

#include "util/bytes.h"
#include "util/failure.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

enum { COPY_BYTES = 1 << 20 };

/* Leaves `whole` at the end of the member. */
static Recording *open_member(ChunkFile *whole, const Chunk *chunk, const char *path,
                              Progress *progress, GError **error)
{
    Cursor payload = chunk_file_unpack(whole, chunk);
    uint64_t size = cursor_u64(&payload);
    const char *origin = cursor_string(&payload);
    uint64_t offset = whole->next_offset;
    size = MIN(size, whole->size - offset);
    whole->next_offset += size;
    g_autofree char *name = g_strdup_printf("%s(%s)", path, origin);
    ChunkFile *file = chunk_file_open_part(whole, offset, size, name, error);
    if (!file)
        return NULL;
    Recording *recording = recording_adopt(file, name, progress);
    g_free(recording->origin);
    recording->origin = g_strdup(origin);
    return recording;
}

GPtrArray *merged_open(const char *path, Progress *progress, GError **error)
{
    g_autoptr(ChunkFile) whole = chunk_file_open(path, error);
    if (!whole)
        return NULL;
    g_autoptr(GPtrArray) recordings =
        g_ptr_array_new_with_free_func((GDestroyNotify)recording_close);
    Chunk chunk = {0};
    bool has_chunk = chunk_file_next(whole, &chunk);
    if (!has_chunk || chunk.header.kind != CHUNK_MEMBER) {
        ChunkFile *file = chunk_file_open_part(whole, 0, whole->size, path, error);
        if (!file)
            return NULL;
        g_ptr_array_add(recordings, recording_adopt(file, path, progress));
        /* It stops short only in a merged file whose first chunk is damaged. */
        if (file->size == whole->size)
            return g_steal_pointer(&recordings);
    }
    g_autoptr(GError) failure = NULL;
    bool has_ended = false;
    for (; has_chunk; has_chunk = chunk_file_next(whole, &chunk)) {
        has_ended = chunk.header.kind == CHUNK_END;
        Recording *member =
            chunk.header.kind == CHUNK_MEMBER
                ? open_member(whole, &chunk, path, progress, failure ? NULL : &failure)
                : NULL;
        if (member)
            g_ptr_array_add(recordings, member);
    }
    if (!recordings->len) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    if (failure)
        recording_warn(recordings->pdata[0], "left out %s", failure->message);
    if (whole->damaged_bytes || !has_ended)
        recording_warn(recordings->pdata[0],
                       "%s is damaged or cut short, so whole recordings may be missing from it",
                       path);
    return g_steal_pointer(&recordings);
}

static void put_chunk(FILE *out, ChunkKind kind, const GByteArray *payload)
{
    size_t room = ZSTD_compressBound(payload->len);
    g_autofree void *packed = g_malloc(room);
    size_t size = payload->len ? ZSTD_compress(packed, room, payload->data, payload->len, 1) : 0;
    g_assert(!ZSTD_isError(size));
    ChunkHeader header = {kind, .stored_bytes = (uint32_t)size, .plain_bytes = payload->len,
                          .payload_crc = checksum(packed, size)};
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    chunk_header_encode(&header, bytes);
    g_byte_array_append(bytes, packed, (guint)size);
    fwrite(bytes->data, 1, bytes->len, out);
}

static bool copy_recording(const Recording *recording, FILE *out, GError **error)
{
    const ChunkFile *file = recording->file;
    g_autofree void *bytes = g_malloc(COPY_BYTES);
    for (uint64_t done = 0; done < file->size && !ferror(out);) {
        ssize_t got =
            pread(file->fd, bytes, MIN(COPY_BYTES, file->size - done), (off_t)(file->base + done));
        if (got <= 0)
            return fail(error, "%s: cannot read it: %s", recording->path,
                        got ? g_strerror(errno) : "it has shrunk");
        done += fwrite(bytes, 1, (size_t)got, out);
        progress_update(recording->progress, "copying", done, file->size);
    }
    return true;
}

bool merged_write(const GPtrArray *recordings, FILE *out, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    FileHeader header = file_header_for_now();
    file_header_encode(&header, bytes);
    fwrite(bytes->data, 1, bytes->len, out);
    for (guint i = 0; i < recordings->len; i++) {
        const Recording *recording = recordings->pdata[i];
        bytes_put_uint(g_byte_array_set_size(bytes, 0), recording->file->size, 8);
        bytes_put_string(bytes, recording->origin);
        put_chunk(out, CHUNK_MEMBER, bytes);
        if (!copy_recording(recording, out, error))
            return false;
    }
    put_chunk(out, CHUNK_END, g_byte_array_set_size(bytes, 0));
    return true;
}
