/* Turns the rows of an SQL query into results, a part at a time. */
#include "views/runs/sql.h"

#include "base/hex.h"

enum { PART_ROWS = 1 << 16 };

/* A row in JSON is an object, so no two columns may have one name. */
static Result *new_part(const SqlQuery *query)
{
    size_t count = sql_query_column_count(query);
    g_autofree ResultColumn *columns = g_new(ResultColumn, count);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        const char *own_name = sql_query_column_name(query, i);
        const char *name = g_intern_string(own_name);
        for (int copy = 2; !g_hash_table_add(used, (void *)name); copy++) {
            g_autofree char *numbered = g_strdup_printf("%s:%d", own_name, copy);
            name = g_intern_string(numbered);
        }
        columns[i] = (ResultColumn){name, CELL_INTEGER, .look = LOOK_IN_PLACE};
    }
    return result_new(columns, count);
}

static const char *blob_in_hex(Result *part, SqlValue blob)
{
    g_autofree char *hex =
        hex_write(g_malloc(2 * blob.byte_count + 1), blob.bytes, blob.byte_count);
    return g_string_chunk_insert_const(part->text, hex);
}

static CellType fill_cell(Result *part, size_t column, SqlValue value, Cell *cell)
{
    switch (value.type) {
    case SQL_INTEGER:
        cell->integer = value.integer;
        return CELL_INTEGER;
    case SQL_REAL:
        cell->real = value.real;
        return CELL_REAL;
    case SQL_TEXT:
        cell->text = value.text;
        part->columns[column].type = CELL_TEXT;
        return CELL_TEXT;
    case SQL_BLOB:
        cell->text = blob_in_hex(part, value);
        return CELL_TEXT;
    default:
        return CELL_NULL;
    }
}

Result *sql_next_result(SqlQuery *query, bool *is_last, GError **error)
{
    g_autoptr(Result) part = new_part(query);
    g_autofree Cell *cells = g_new0(Cell, part->column_count);
    g_autofree CellType *types = g_new(CellType, part->column_count);
    bool has_row = true;
    while (result_row_count(part) < PART_ROWS) {
        if (!sql_query_step(query, &has_row, error))
            return NULL;
        if (!has_row)
            break;
        for (size_t i = 0; i < part->column_count; i++)
            types[i] = fill_cell(part, i, sql_query_value(query, i), &cells[i]);
        result_add_mixed_row(part, cells, types);
    }
    *is_last = !has_row;
    if (*is_last)
        g_ptr_array_extend_and_steal(part->warnings, sql_query_warnings(query));
    return g_steal_pointer(&part);
}
