/* Prepares statements, and gathers their rows. */
#include "views/runs/sql.h"

#include "base/hex.h"
#include "query/query.h"
#include "query/sql/sql_parts.h"
#include "util/failure.h"

enum { PART_ROWS = 1 << 16 };

SqliteApi sqlite;

struct SqlQuery {
    GPtrArray *recordings;
    sqlite3 *database;
    sqlite3_stmt *statement;
};

/* Adds the nearest name to SQLite's complaint about an unknown one. */
static char *explain(const SqlQuery *query, const char *message)
{
    bool is_table = g_str_has_prefix(message, "no such table: ");
    if (!is_table && !g_str_has_prefix(message, "no such column: "))
        return g_strdup(message);
    g_autoptr(GPtrArray) tables = recording_all_tables(query->recordings->pdata[0]);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    const char *name = strchr(message, ':') + 2;
    const Table *meant = recording_find_table(query->recordings->pdata[0], name);
    for (guint i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        for (size_t j = 0; j < (is_table ? 1 : table->column_count); j++)
            g_ptr_array_add(known, (void *)(is_table ? table->name : table->columns[j].name));
    }
    const char *nearest = is_table && meant ? meant->name : nearest_name(name, known);
    return nearest && !g_str_equal(nearest, name)
               ? g_strdup_printf("%s; did you mean '%s'?", message, nearest)
               : g_strdup_printf("%s; 'kymo schema' lists them", message);
}

static bool prepare(SqlQuery *query, const char *text, const char **rest, sqlite3_stmt **statement,
                    GError **error)
{
    const char *start = *rest;
    if (sqlite.sqlite3_prepare_v2(query->database, start, -1, statement, rest) == SQLITE_OK)
        return true;
    g_autofree char *message = explain(query, sqlite.sqlite3_errmsg(query->database));
    int offset = sqlite.sqlite3_error_offset(query->database);
    if (offset < 0 || (size_t)offset > strlen(start))
        return fail_as(error, FAILURE_MISUSE, "SQL: %s", message);
    return formula_fail(&(Formula){"SQL", (char *)text}, (size_t)(start - text + offset), error,
                        "%s", message);
}

static bool step(SqlQuery *query, bool *has_row, GError **error)
{
    int status = sqlite.sqlite3_step(query->statement);
    *has_row = status == SQLITE_ROW;
    return *has_row || status == SQLITE_DONE ||
           fail(error, "SQL: %s", sqlite.sqlite3_errmsg(query->database));
}

/* Only spaces, comments and semicolons prepare without fault to no statement. */
static bool has_statement(SqlQuery *query, const char *text)
{
    sqlite3_stmt *statement = NULL;
    bool is_blank =
        sqlite.sqlite3_prepare_v2(query->database, text, -1, &statement, NULL) == SQLITE_OK &&
        !statement;
    sqlite.sqlite3_finalize(statement);
    return !is_blank;
}

static bool run_to_last(SqlQuery *query, const char *text, GError **error)
{
    for (const char *rest = text; has_statement(query, rest);) {
        for (bool has_row = query->statement; has_row;)
            if (!step(query, &has_row, error))
                return false;
        sqlite.sqlite3_finalize(g_steal_pointer(&query->statement));
        if (!prepare(query, text, &rest, &query->statement, error))
            return false;
    }
    return query->statement || fail_as(error, FAILURE_MISUSE, "the SQL has no statement");
}

SqlQuery *sql_query_open(GPtrArray *recordings, const char *text, GError **error)
{
    static const char *const names[] = {SQLITE_FUNCTIONS(LIBRARY_NAME) NULL};
    const char *problem = library_load("libsqlite3.so.0", names, &sqlite);
    if (problem) {
        fail(error, "cannot load SQLite: %s; install libsqlite3-0, 3.38 or newer", problem);
        return NULL;
    }
    g_autoptr(SqlQuery) query = g_new0(SqlQuery, 1);
    query->recordings = recordings;
    sqlite.sqlite3_open(":memory:", &query->database);
    sql_add_tables(query->database, recordings);
    sql_add_functions(query->database, recordings);
    return run_to_last(query, text, error) ? g_steal_pointer(&query) : NULL;
}

void sql_query_close(SqlQuery *query)
{
    sqlite.sqlite3_finalize(query->statement);
    sqlite.sqlite3_close(query->database);
    g_free(query);
}

/* A row in JSON is an object, so no two columns may have one name. */
static Result *new_part(sqlite3_stmt *statement)
{
    int count = sqlite.sqlite3_column_count(statement);
    g_autofree ResultColumn *columns = g_new(ResultColumn, count);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < count; i++) {
        const char *own_name = sqlite.sqlite3_column_name(statement, i);
        const char *name = g_intern_string(own_name);
        for (int copy = 2; !g_hash_table_add(used, (void *)name); copy++) {
            g_autofree char *numbered = g_strdup_printf("%s:%d", own_name, copy);
            name = g_intern_string(numbered);
        }
        columns[i] = (ResultColumn){name, CELL_INTEGER, .look = LOOK_IN_PLACE};
    }
    return result_new(columns, (size_t)count);
}

static const char *blob_in_hex(Result *part, sqlite3_stmt *statement, int column)
{
    const uint8_t *bytes = sqlite.sqlite3_column_blob(statement, column);
    size_t count = (size_t)sqlite.sqlite3_column_bytes(statement, column);
    g_autofree char *hex = hex_write(g_malloc(2 * count + 1), bytes, count);
    return g_string_chunk_insert_const(part->text, hex);
}

static CellType read_cell(Result *part, sqlite3_stmt *statement, int column, Cell *cell)
{
    switch (sqlite.sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        cell->integer = sqlite.sqlite3_column_int64(statement, column);
        return CELL_INTEGER;
    case SQLITE_FLOAT:
        cell->real = sqlite.sqlite3_column_double(statement, column);
        return CELL_REAL;
    case SQLITE_TEXT:
        cell->text = (const char *)sqlite.sqlite3_column_text(statement, column);
        part->columns[column].type = CELL_TEXT;
        return CELL_TEXT;
    case SQLITE_BLOB:
        cell->text = blob_in_hex(part, statement, column);
        return CELL_TEXT;
    default:
        return CELL_NULL;
    }
}

Result *sql_query_next(SqlQuery *query, bool *is_last, GError **error)
{
    g_autoptr(Result) part = new_part(query->statement);
    g_autofree Cell *cells = g_new0(Cell, part->column_count);
    g_autofree CellType *types = g_new(CellType, part->column_count);
    bool has_row = true;
    while (result_row_count(part) < PART_ROWS) {
        if (!step(query, &has_row, error))
            return NULL;
        if (!has_row)
            break;
        for (size_t i = 0; i < part->column_count; i++)
            types[i] = read_cell(part, query->statement, (int)i, &cells[i]);
        result_add_mixed_row(part, cells, types);
    }
    *is_last = !has_row;
    if (*is_last)
        g_ptr_array_extend_and_steal(part->warnings, query_warnings(&(Query){query->recordings}));
    return g_steal_pointer(&part);
}
