/* Loads SQLite, for queries and for exports alike. */
#include "query/sql/sqlite_library.h"

#include "util/failure.h"

#define SQLITE_FILE "libsqlite3.so.0"

SqliteApi sqlite;

bool sqlite_load(GError **error)
{
    static const char *const names[] = {SQLITE_FUNCTIONS(LIBRARY_NAME) NULL};
    const char *problem = library_load(SQLITE_FILE, names, &sqlite);
    if (problem)
        return fail(error, "cannot load SQLite: %s; install libsqlite3-0", problem);
    library_load(SQLITE_FILE, (const char *[]){"sqlite3_error_offset", NULL},
                 &sqlite.sqlite3_error_offset);
    return true;
}

const char *sqlite_affinity(const Column *column)
{
    if (column->type == COLUMN_STRING || column->type == COLUMN_ENUM)
        return "TEXT";
    return column->type == COLUMN_F64 ? "REAL" : "INTEGER";
}
