/* Rows of one table, held by column. */
#pragma once

#include "tables/schema.h"

typedef struct RowBuffer {
    size_t column_count;
    size_t count;
    size_t capacity;
    uint64_t *columns[MAX_COLUMNS];
} RowBuffer;

static inline RowBuffer row_buffer_for(const Table *table)
{
    return (RowBuffer){.column_count = table->column_count};
}

/* Makes room for `count` rows in all. New room is zeroed. */
void row_buffer_reserve(RowBuffer *rows, size_t count);

/* `values` has one value for each column. */
static inline void row_buffer_append(RowBuffer *rows, const uint64_t *values)
{
    size_t row = rows->count;
    size_t column_count = rows->column_count;
    if (row == rows->capacity)
        row_buffer_reserve(rows, row + 1);
    for (size_t i = 0; i < column_count; i++)
        rows->columns[i][row] = values[i];
    rows->count = row + 1;
}

/* Copies one row into `values`. */
static inline void row_buffer_get(const RowBuffer *rows, size_t row, uint64_t *values)
{
    for (size_t i = 0; i < rows->column_count; i++)
        values[i] = rows->columns[i][row];
}

/* Sorts by the first column. Rows that tie keep their order. */
void row_buffer_sort(RowBuffer *rows);

/* Frees the rows' memory. */
void row_buffer_clear(RowBuffer *rows);
