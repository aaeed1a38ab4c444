/* What the files of the SQL engine share. */
#pragma once

#include "format/recording.h"
#include "query/sql/sqlite_library.h"

/* In SQL, a stack's id has the index of its recording above this many bits. */
enum { SQL_STACK_BITS = 32 };

void sql_add_tables(sqlite3 *database, GPtrArray *recordings);
void sql_add_functions(sqlite3 *database, GPtrArray *recordings);
