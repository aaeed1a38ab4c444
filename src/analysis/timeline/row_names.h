/* Names the rows of a table, as the label in its shape says. */
#pragma once

#include "format/recording.h"
#include "format/row_buffer.h"

typedef struct RowNames RowNames;

/* `table` is as the recording declares it. Adds the columns that it reads to `wanted`. */
RowNames *row_names_new(Recording *recording, const Table *table, uint64_t *wanted);
void row_names_free(RowNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowNames, row_names_free)

/* The text is never empty unless the table's name is, and lives as long as the recording. */
const char *row_names_at(RowNames *names, const RowBuffer *rows, size_t row);
