/* Writes a recording. One thread at a time.
 *
 * A failed write is remembered, not returned: from then on the writer drops what it is given, and
 * the file stays a valid recording of what came before. */
#pragma once

#include "format/batch.h"
#include "format/layout.h"

typedef struct Writer Writer;
typedef struct TableWriter TableWriter;

/* Writes the header at once. The descriptor stays the caller's. */
Writer *writer_new(int fd, const FileHeader *header);

/* A diverted writer has no file. It is for a run whose rows go to several; see part_writer.h. */
Writer *writer_new_diverted(RowSink sink);
void writer_free(Writer *writer);

/* Returns the errno of the first failed write, or 0. */
int writer_error(const Writer *writer);

/* Returns the id of a string. NULL and "" are 0. Text past MAX_STRING_BYTES is cut and marked. */
uint32_t writer_string(Writer *writer, const char *text);

/* As writer_string, but the id is good only for rows that are added before the next flush. Use it
 * for text that may differ in each row, which a run that never ends could not go on holding. */
uint32_t writer_brief_string(Writer *writer, const char *text);

const StringSet *writer_strings(const Writer *writer);

/* Returns the handle for a table's rows, declaring the table at the first call. The declaration
 * must outlive the writer. A declared table is in the file even if it gets no rows. */
TableWriter *writer_table(Writer *writer, const Table *table);

/* Declares each table that `other` has declared. */
void writer_declare_like(Writer *writer, const Writer *other);

/* Writes rows whose ids are the file's own as a chunk, and spoils them. */
void writer_put_batch(Writer *writer, const Batch *batch);

/* So few that they stay in the processor's cache until they are written. */
enum { BULK_CHUNK_ROWS = 8192 };

/* For a table that may get millions of rows a second, which is compressed faster and a little
 * less. The caller adds rows straight to the buffer, and calls table_writer_put when it holds
 * BULK_CHUNK_ROWS. A flush empties it too. */
RowBuffer *table_writer_open_bulk(TableWriter *table);
void table_writer_put(TableWriter *table);

/* While it is paused, table_writer_append drops rows. It keeps those of dictionaries, of lasting
 * tables, of tables that have no time, and of those that say `ignores_pause`. */
void writer_pause(Writer *writer, bool is_paused);

/* Whether a row would be kept, for a caller that would otherwise add its strings in vain. */
bool table_writer_is_taking(const TableWriter *table);

/* `values` has one value for each column. Rows may come in any order of time. */
void table_writer_append(TableWriter *table, const uint64_t *values);

/* For a wide table that is written in one go, where touching new memory is most of the cost. */
void table_writer_keep_small(TableWriter *table);

/* Appends a row given as designated initializers, `[COLUMN] = value`; the rest is 0.
 * For rare rows: frequent ones keep a TableWriter. */
#define writer_add_row(writer, table, ...) \
    table_writer_append(writer_table(writer, table), (uint64_t[MAX_COLUMNS]){__VA_ARGS__})

/* Writes out all that is held, and promises that no later row is older than `watermark`. */
void writer_flush(Writer *writer, uint64_t watermark);

/* Flushes, and marks the recording as complete. */
void writer_finish(Writer *writer, uint64_t end_time);
