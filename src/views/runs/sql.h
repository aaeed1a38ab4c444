/* Runs SQL on recordings, with SQLite. See docs/sql.md. */
#pragma once

#include "views/core/result.h"

typedef struct SqlQuery SqlQuery;

/* Runs all but the last statement of `text`, and prepares that. The recordings must outlive it. */
SqlQuery *sql_query_open(GPtrArray *recordings, const char *text, GError **error);
void sql_query_close(SqlQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqlQuery, sql_query_close)

/* Returns the next rows. The last part, which may have none, has the warnings. */
Result *sql_query_next(SqlQuery *query, bool *is_last, GError **error);
