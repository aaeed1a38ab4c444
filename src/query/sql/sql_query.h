/* Runs SQL on recordings, with SQLite. See docs/sql.md. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct SqlQuery SqlQuery;

typedef enum SqlType { SQL_NULL, SQL_INTEGER, SQL_REAL, SQL_TEXT, SQL_BLOB } SqlType;

/* Text and bytes are valid until the next step. */
typedef struct SqlValue {
    SqlType type;
    union {
        int64_t integer;
        double real;
        const char *text;
        const uint8_t *bytes;
    };
    size_t byte_count; /* of a blob */
} SqlValue;

/* Runs all but the last statement of `text`, and prepares that. The recordings must outlive it. */
SqlQuery *sql_query_open(GPtrArray *recordings, const char *text, GError **error);
void sql_query_close(SqlQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlQuery, sql_query_close)

size_t sql_query_column_count(const SqlQuery *query);

/* The name is valid until the next step. Two columns may have the same one. */
const char *sql_query_column_name(const SqlQuery *query, size_t column);

/* Moves to the next row of the answer. At the end it clears `has_row`, and must not be called again. */
bool sql_query_step(SqlQuery *query, bool *has_row, GError **error);

SqlValue sql_query_value(const SqlQuery *query, size_t column);

/* Returns the warnings of the recordings, as strings. Call it after the last step. */
GPtrArray *sql_query_warnings(const SqlQuery *query);
