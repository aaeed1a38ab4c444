/* Builds and sorts result tables. */
#include "views/core/result.h"

typedef struct SortKeys {
    const Result *result;
    const size_t *keys;
    size_t count;
} SortKeys;

Result *result_new(const ResultColumn *columns, size_t column_count)
{
    Result *result = g_new(Result, 1);
    *result = (Result){
        .columns = g_memdup2(columns, column_count * sizeof *columns),
        .column_count = column_count,
        .cells = g_array_new(false, false, sizeof(Cell)),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .text = g_string_chunk_new(1 << 16),
    };
    return result;
}

void result_free(Result *result)
{
    g_free(result->title);
    g_free(result->columns);
    g_array_unref(result->cells);
    g_ptr_array_unref(result->notes);
    g_ptr_array_unref(result->warnings);
    g_string_chunk_free(result->text);
    g_clear_pointer(&result->cell_types, g_byte_array_unref);
    g_free(result);
}

void result_add_row(Result *result, const Cell *cells)
{
    for (size_t i = 0; i < result->column_count; i++) {
        Cell cell = cells[i];
        if (result->columns[i].type == CELL_TEXT)
            cell.text = g_string_chunk_insert_const(result->text, cell.text);
        g_array_append_val(result->cells, cell);
    }
}

void result_add_mixed_row(Result *result, const Cell *cells, const CellType *types)
{
    if (!result->cell_types)
        result->cell_types = g_byte_array_new();
    for (size_t i = 0; i < result->column_count; i++) {
        Cell cell = cells[i];
        if (types[i] == CELL_TEXT)
            cell.text = g_string_chunk_insert_const(result->text, cell.text);
        g_array_append_val(result->cells, cell);
        g_byte_array_append(result->cell_types, &(guint8){(guint8)types[i]}, 1);
    }
}

static void add_missing(GPtrArray *texts, const GPtrArray *others)
{
    for (guint i = 0; i < others->len; i++)
        if (!g_ptr_array_find_with_equal_func(texts, others->pdata[i], g_str_equal, NULL))
            g_ptr_array_add(texts, g_strdup(others->pdata[i]));
}

void result_take_remarks(Result *result, const Result *other)
{
    add_missing(result->notes, other->notes);
    add_missing(result->warnings, other->warnings);
}

int result_column_with(const Result *result, ColumnLook look)
{
    for (size_t i = 0; i < result->column_count; i++)
        if (result->columns[i].look & look)
            return (int)i;
    return -1;
}

void result_add_note(Result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(result->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

int result_compare_cells(CellType type, Cell left, Cell right)
{
    if (type == CELL_TEXT)
        return strcmp(left.text, right.text);
    if (type == CELL_REAL)
        return (left.real < right.real) - (left.real > right.real);
    return (left.integer < right.integer) - (left.integer > right.integer);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const SortKeys *sort = context;
    int order = 0;
    for (size_t i = 0; i < sort->count && !order; i++) {
        size_t key = sort->keys[i];
        order = result_compare_cells(sort->result->columns[key].type, ((const Cell *)left)[key],
                                     ((const Cell *)right)[key]);
    }
    return order;
}

void result_sort(Result *result, const size_t *keys, size_t key_count)
{
    if (result->cells->len)
        g_qsort_with_data(result->cells->data, (gint)result_row_count(result),
                          result->column_count * sizeof(Cell), compare_rows,
                          &(SortKeys){result, keys, key_count});
}
