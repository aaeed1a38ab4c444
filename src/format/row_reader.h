/* Streams the rows of a stored table, a chunk at a time. */
#pragma once

#include "format/recording.h"
#include "format/row_buffer.h"

#define ALL_COLUMNS UINT64_MAX

/* Both ends are a part of it. */
typedef struct TimeRange {
    uint64_t first;
    uint64_t last;
} TimeRange;

#define ALL_TIME ((TimeRange){0, UINT64_MAX})

typedef struct RowReader RowReader;

/* Rows come with the columns of `table`, which are matched by name to those in the file: one that
 * the file lacks reads as 0, as does one without a COLUMN_BIT in `wanted`. A table that the file
 * lacks has no rows. */
RowReader *row_reader_open(Recording *recording, const Table *table, uint64_t wanted);
void row_reader_close(RowReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowReader, row_reader_close)

/* Returns how many rows of the table lie before those that were given last. */
uint64_t row_reader_position(const RowReader *reader);

/* Passes over the chunks that lie outside of the range. Other rows outside of it still come. */
void row_reader_skip_outside(RowReader *reader, TimeRange range);

/* Returns the next rows, valid until the next call, or NULL at the end. A chunk that cannot be
 * decoded is passed over, with a warning on the recording. */
const RowBuffer *row_reader_next(RowReader *reader);
