/* Prepares and runs statements, and explains their errors. */
#include "query/sql/sql_query.h"

#include "query/query.h"
#include "query/sql/sql_parts.h"
#include "util/failure.h"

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

bool sql_query_step(SqlQuery *query, bool *has_row, GError **error)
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
            if (!sql_query_step(query, &has_row, error))
                return false;
        sqlite.sqlite3_finalize(g_steal_pointer(&query->statement));
        if (!prepare(query, text, &rest, &query->statement, error))
            return false;
    }
    return query->statement || fail_as(error, FAILURE_MISUSE, "the SQL has no statement");
}

SqlQuery *sql_query_open(GPtrArray *recordings, const char *text, GError **error)
{
    if (!sqlite_load(error))
        return NULL;
    if (!sqlite.sqlite3_error_offset) {
        fail(error, "this SQLite is too old to run queries; install libsqlite3-0, 3.38 or newer");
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

size_t sql_query_column_count(const SqlQuery *query)
{
    return (size_t)sqlite.sqlite3_column_count(query->statement);
}

const char *sql_query_column_name(const SqlQuery *query, size_t column)
{
    return sqlite.sqlite3_column_name(query->statement, (int)column);
}

SqlValue sql_query_value(const SqlQuery *query, size_t column)
{
    sqlite3_stmt *row = query->statement;
    int at = (int)column;
    switch (sqlite.sqlite3_column_type(row, at)) {
    case SQLITE_INTEGER:
        return (SqlValue){SQL_INTEGER, .integer = sqlite.sqlite3_column_int64(row, at)};
    case SQLITE_FLOAT:
        return (SqlValue){SQL_REAL, .real = sqlite.sqlite3_column_double(row, at)};
    case SQLITE_TEXT:
        return (SqlValue){SQL_TEXT, .text = (const char *)sqlite.sqlite3_column_text(row, at)};
    case SQLITE_BLOB:
        return (SqlValue){SQL_BLOB, .bytes = sqlite.sqlite3_column_blob(row, at),
                          .byte_count = (size_t)sqlite.sqlite3_column_bytes(row, at)};
    default:
        return (SqlValue){SQL_NULL};
    }
}

GPtrArray *sql_query_warnings(const SqlQuery *query)
{
    return query_warnings(&(Query){query->recordings});
}
