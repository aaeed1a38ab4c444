/* An SQLite database that takes the tables of recordings, and describes them. */
#pragma once

#include "export/warehouse/warehouse.h"

/* After the first failure, which is kept in `sink.error`, nothing more is done. */
typedef struct Database {
    Sink sink;
    const char *name; /* for messages */
    struct sqlite3 *connection;
    struct sqlite3_stmt *insert;
    const Table *table;
} Database;

/* Opens the file at `path`, which must exist; or, unless `draft_fd` is -1, the empty file that is to
 * get that name. Closing takes back what has not been committed. */
void database_open(Database *database, const char *path, int draft_fd);
void database_close(Database *database);

/* Runs a statement, formatted as by sqlite3_mprintf. Returns its first column as strings. */
GPtrArray *database_ask(Database *database, const char *format, ...);
#define database_run(...) g_ptr_array_unref(database_ask(__VA_ARGS__))
