/* Decodes the chunks of a table into the columns that the caller declared. */
#include "format/row_reader.h"

#include "format/column_codec.h"

struct RowReader {
    Recording *recording;
    const StoredTable *stored;
    guint next_chunk;
    uint64_t rows_passed; /* in the chunks before the next */
    TimeRange range;
    int destinations[MAX_COLUMNS]; /* for each column in the file, the caller's, or -1 */
    RowBuffer rows;
};

RowReader *row_reader_open(Recording *recording, const Table *table, uint64_t wanted)
{
    RowReader *reader = g_new0(RowReader, 1);
    reader->recording = recording;
    reader->stored = recording_table(recording, table->name);
    reader->range = ALL_TIME;
    reader->rows = row_buffer_for(table);
    for (size_t i = 0; reader->stored && i < reader->stored->table->column_count; i++) {
        int column = table_column(table, reader->stored->table->columns[i].name);
        reader->destinations[i] = column >= 0 && (wanted & COLUMN_BIT(column)) ? column : -1;
    }
    return reader;
}

void row_reader_close(RowReader *reader)
{
    row_buffer_clear(&reader->rows);
    g_free(reader);
}

uint64_t row_reader_position(const RowReader *reader)
{
    return reader->rows_passed - reader->rows.count;
}

void row_reader_skip_outside(RowReader *reader, TimeRange range)
{
    reader->range = range;
}

static bool decode(RowReader *reader, const Chunk *chunk)
{
    RowBuffer *rows = &reader->rows;
    Cursor payload = chunk_file_unpack(reader->recording->file, chunk);
    row_buffer_reserve(rows, chunk->header.count);
    rows->count = chunk->header.count;
    for (size_t i = 0; i < reader->stored->table->column_count; i++) {
        int column = reader->destinations[i];
        if (!column_decode(&payload, column < 0 ? NULL : rows->columns[column], rows->count))
            return false;
    }
    return true;
}

const RowBuffer *row_reader_next(RowReader *reader)
{
    const StoredTable *stored = reader->stored;
    while (stored && reader->next_chunk < stored->chunks->len) {
        const Chunk *chunk = &g_array_index(stored->chunks, Chunk, reader->next_chunk++);
        reader->rows_passed += chunk->header.count;
        if (chunk->header.last_time < reader->range.first ||
            chunk->header.first_time > reader->range.last)
            continue;
        progress_update(reader->recording->progress, stored->table->name, reader->next_chunk,
                        stored->chunks->len);
        if (decode(reader, chunk))
            return &reader->rows;
        recording_warn(reader->recording,
                       "the file is damaged: skipped rows of %s that could not be decoded",
                       stored->table->name);
    }
    return NULL;
}
