/* The answer to an SQL query, as tables to show. */
#pragma once

#include "query/sql/sql_query.h"
#include "views/core/result.h"

/* Returns the next rows. The last part, which may have none, has the warnings. */
Result *sql_next_result(SqlQuery *query, bool *is_last, GError **error);
