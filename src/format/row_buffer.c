/* Grows and sorts buffers of rows. */
#include "format/row_buffer.h"

#include "base/search.h"

void row_buffer_reserve(RowBuffer *rows, size_t count)
{
    if (count <= rows->capacity)
        return;
    size_t capacity = MAX(count, MAX(2 * rows->capacity, 16));
    for (size_t i = 0; i < rows->column_count; i++) {
        rows->columns[i] = g_renew(uint64_t, rows->columns[i], capacity);
        memset(rows->columns[i] + rows->capacity, 0,
               (capacity - rows->capacity) * sizeof(uint64_t));
    }
    rows->capacity = capacity;
}

static int compare_rows(const void *left, const void *right, void *keys)
{
    const uint64_t *key = keys;
    return compare_u64(key[*(const uint32_t *)left], key[*(const uint32_t *)right]);
}

static bool is_sorted(const uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (keys[i] < keys[i - 1])
            return false;
    return true;
}

void row_buffer_sort(RowBuffer *rows)
{
    if (is_sorted(rows->columns[0], rows->count))
        return;
    g_autofree uint32_t *order = g_new(uint32_t, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        order[row] = (uint32_t)row;
    g_qsort_with_data(order, (gint)rows->count, sizeof *order, compare_rows, rows->columns[0]);
    g_autofree uint64_t *sorted = g_new(uint64_t, rows->count);
    for (size_t i = 0; i < rows->column_count; i++) {
        for (size_t row = 0; row < rows->count; row++)
            sorted[row] = rows->columns[i][order[row]];
        memcpy(rows->columns[i], sorted, rows->count * sizeof *sorted);
    }
}

void row_buffer_clear(RowBuffer *rows)
{
    for (size_t i = 0; i < rows->column_count; i++)
        g_clear_pointer(&rows->columns[i], g_free);
    rows->count = 0;
    rows->capacity = 0;
}
