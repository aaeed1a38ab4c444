/* The pass over a file that builds its index, and says what could not be read. */
#include "format/recording.h"

#include "format/stack_dictionary.h"
#include "format/stored_secrets.h"
#include "tables/stacks.h"

#include <inttypes.h>

typedef struct Indexer {
    Recording *recording;
    GHashTable *tables_by_id; /* of StoredTable; rows may come before a schema's second copy */
    uint64_t string_count;
    uint64_t unreadable_chunks;
} Indexer;

static void free_stored_table(void *pointer)
{
    StoredTable *stored = pointer;
    g_clear_pointer(&stored->table, table_free);
    g_array_unref(stored->chunks);
    g_free(stored);
}

static StoredTable *table_with_id(Indexer *indexer, uint32_t id)
{
    StoredTable *stored = g_hash_table_lookup(indexer->tables_by_id, GUINT_TO_POINTER(id));
    if (!stored) {
        stored = g_new0(StoredTable, 1);
        stored->chunks = g_array_new(false, false, sizeof(Chunk));
        g_hash_table_insert(indexer->tables_by_id, GUINT_TO_POINTER(id), stored);
    }
    return stored;
}

static bool load_schemas(Indexer *indexer, const Chunk *chunk)
{
    Recording *recording = indexer->recording;
    Cursor payload = chunk_file_unpack(recording->file, chunk);
    for (uint32_t i = 0; i < chunk->header.count; i++) {
        uint64_t id = cursor_varint(&payload);
        Table *table = id <= MAX_TABLES ? table_decode(&payload, recording->text) : NULL;
        if (!table)
            return false;
        StoredTable *stored = table_with_id(indexer, (uint32_t)id);
        if (stored->table) {
            table_free(table);
        } else {
            stored->table = table;
            g_ptr_array_add(recording->tables, stored);
        }
    }
    return true;
}

static bool load_strings(Indexer *indexer, const Chunk *chunk)
{
    Recording *recording = indexer->recording;
    const ChunkHeader *header = &chunk->header;
    if (!header->subject || header->count > MAX_CHUNK_ROWS ||
        header->subject > indexer->string_count + MAX_MISSING_IDS)
        return false;
    Cursor payload = chunk_file_unpack(recording->file, chunk);
    for (uint32_t id = header->subject; id < header->subject + header->count; id++) {
        const char *text = cursor_string(&payload);
        if (payload.failed)
            return false;
        if (id >= recording->strings->len)
            g_ptr_array_set_size(recording->strings, (gint)id + 1);
        recording->strings->pdata[id] = g_string_chunk_insert(recording->text, text);
        indexer->string_count++;
    }
    return true;
}

static bool index_rows(Indexer *indexer, const Chunk *chunk)
{
    const ChunkHeader *header = &chunk->header;
    if (!header->count || header->count > MAX_CHUNK_ROWS || header->subject > MAX_TABLES)
        return false;
    StoredTable *stored = table_with_id(indexer, header->subject);
    g_array_append_vals(stored->chunks, chunk, 1);
    stored->row_count += header->count;
    return true;
}

static bool index_chunk(Indexer *indexer, const Chunk *chunk)
{
    Recording *recording = indexer->recording;
    recording->end_time = MAX(recording->end_time, chunk->header.last_time);
    switch (chunk->header.kind) {
    case CHUNK_SCHEMAS:
        return load_schemas(indexer, chunk);
    case CHUNK_STRINGS:
        return load_strings(indexer, chunk);
    case CHUNK_ROWS:
        return index_rows(indexer, chunk);
    case CHUNK_END:
        recording->is_complete = true;
        return true;
    default:
        return true;
    }
}

static void drop_undeclared_tables(Indexer *indexer)
{
    GHashTableIter iterator;
    void *value;
    g_hash_table_iter_init(&iterator, indexer->tables_by_id);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        StoredTable *stored = value;
        if (stored->table)
            continue;
        indexer->unreadable_chunks += stored->chunks->len;
        free_stored_table(stored);
    }
}

static void warn_of_gaps(Recording *recording, uint64_t unreadable_chunks)
{
    const ChunkFile *file = recording->file;
    if (file->header_is_damaged)
        recording_warn(recording, "the file's header is damaged and was skipped: its host and "
                                  "start time are unknown");
    if (file->read_error)
        recording_warn(recording, "part of the file could not be read: %s",
                       g_strerror(file->read_error));
    if (file->damaged_bytes)
        recording_warn(recording,
                       "the file is damaged: skipped %" PRIu64
                       " bytes, the first at offset %" PRIu64
                       "; totals may be low and some names " NAME_UNKNOWN,
                       file->damaged_bytes, file->first_damage_offset);
    if (unreadable_chunks)
        recording_warn(recording,
                       "the file is damaged: skipped %" PRIu64 " chunks that could not be decoded",
                       unreadable_chunks);
    if (!recording->is_complete)
        recording_warn(recording, "the recording is incomplete: it is still being written, its "
                                  "recorder was stopped, or the file was cut short");
}

Recording *recording_open(const char *path, Progress *progress, GError **error)
{
    ChunkFile *file = chunk_file_open(path, error);
    return file ? recording_adopt(file, path, progress) : NULL;
}

Recording *recording_open_own(int fd, const char *path)
{
    g_autofree char *location = g_strdup_printf("/proc/self/fd/%d", fd);
    ChunkFile *file = chunk_file_open(location, NULL);
    if (!file)
        return NULL;
    file->is_trusted = true;
    return recording_adopt(file, path, NULL);
}

Recording *recording_begin(ChunkFile *file, const char *path)
{
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){
        .path = g_strdup(path),
        .origin = g_strdup(path),
        .file = file,
        .start_time = file->header.monotonic_ns,
        .end_time = file->header.monotonic_ns,
        .tables = g_ptr_array_new_with_free_func(free_stored_table),
        .strings = g_ptr_array_new(),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .text = g_string_chunk_new(1 << 16),
    };
    g_ptr_array_add(recording->strings, "");

    recording->indexer = g_new(Indexer, 1);
    *recording->indexer = (Indexer){recording, g_hash_table_new(NULL, NULL)};
    return recording;
}

/* Returns false at the end of the file as it stands. */
static bool index_next(Recording *recording)
{
    ChunkFile *file = recording->file;
    Chunk chunk;
    if (!chunk_file_next(file, &chunk))
        return false;
    if (chunk.header.kind == CHUNK_MEMBER) {
        file->size = chunk.payload_offset - CHUNK_HEADER_BYTES;
        return false;
    }
    recording->indexer->unreadable_chunks += !index_chunk(recording->indexer, &chunk);
    progress_update(recording->progress, "checking the file", file->next_offset, file->size);
    return true;
}

void recording_index_until(Recording *recording, uint64_t time)
{
    while (recording->file->watermark < time && index_next(recording))
        continue;
}

void recording_end_index(Recording *recording)
{
    g_autofree Indexer *indexer = g_steal_pointer(&recording->indexer);
    if (!indexer)
        return;
    drop_undeclared_tables(indexer);
    g_hash_table_unref(indexer->tables_by_id);
    warn_of_gaps(recording, indexer->unreadable_chunks);
}

Recording *recording_adopt(ChunkFile *file, const char *path, Progress *progress)
{
    Recording *recording = recording_begin(file, path);
    recording->progress = progress;
    while (index_next(recording))
        continue;
    recording_end_index(recording);
    if (!file->is_trusted)
        recording_mask_secrets(recording);
    return recording;
}

void recording_close(Recording *recording)
{
    recording_end_index(recording);
    g_datalist_clear(&recording->caches);
    g_clear_pointer(&recording->stacks, stack_dictionary_free);
    chunk_file_close(recording->file);
    g_ptr_array_unref(recording->tables);
    g_ptr_array_unref(recording->strings);
    g_ptr_array_unref(recording->warnings);
    g_string_chunk_free(recording->text);
    g_free(recording->path);
    g_free(recording->origin);
    g_free(recording);
}

const StoredTable *recording_table(const Recording *recording, const char *name)
{
    for (guint i = 0; i < recording->tables->len; i++) {
        const StoredTable *stored = recording->tables->pdata[i];
        if (strcmp(stored->table->name, name) == 0)
            return stored;
    }
    return NULL;
}

const char *recording_string(const Recording *recording, uint64_t id)
{
    const char *text = id < recording->strings->len ? recording->strings->pdata[id] : NULL;
    return text ? text : NAME_UNKNOWN;
}

void recording_warn(Recording *recording, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_ptr_array_find_with_equal_func(recording->warnings, message, g_str_equal, NULL))
        g_free(message);
    else
        g_ptr_array_add(recording->warnings, message);
}

GHashTable *recording_cached_table(Recording *recording, const char *name,
                                   GHashTable *(*make)(Recording *))
{
    GHashTable *table = g_datalist_get_data(&recording->caches, name);
    if (!table) {
        table = make(recording);
        g_datalist_set_data_full(&recording->caches, name, table,
                                 (GDestroyNotify)g_hash_table_unref);
    }
    return table;
}
