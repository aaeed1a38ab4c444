/* SQLite, which is loaded when it is first used. */
#pragma once

#include "tables/schema.h"
#include "util/library.h"

#include <sqlite3.h>

// clang-format off
#define SQLITE_FUNCTIONS(X)                                                                        \
    X(sqlite3_open) X(sqlite3_open_v2) X(sqlite3_close) X(sqlite3_busy_timeout)                    \
    X(sqlite3_vfs_find) X(sqlite3_vfs_register) X(sqlite3_errmsg) X(sqlite3_mprintf)               \
    X(sqlite3_vmprintf) X(sqlite3_free) X(sqlite3_exec) X(sqlite3_prepare_v2) X(sqlite3_step)      \
    X(sqlite3_reset) X(sqlite3_finalize) X(sqlite3_bind_int64) X(sqlite3_bind_double)              \
    X(sqlite3_bind_text) X(sqlite3_column_count) X(sqlite3_column_name) X(sqlite3_column_type)     \
    X(sqlite3_column_int64) X(sqlite3_column_double) X(sqlite3_column_text)                        \
    X(sqlite3_column_blob) X(sqlite3_column_bytes) X(sqlite3_create_module_v2)                     \
    X(sqlite3_declare_vtab) X(sqlite3_create_function_v2) X(sqlite3_user_data)                     \
    X(sqlite3_value_type) X(sqlite3_value_int64) X(sqlite3_value_double) X(sqlite3_value_text)     \
    X(sqlite3_result_int64) X(sqlite3_result_double) X(sqlite3_result_text)                        \
    X(sqlite3_result_error) X(sqlite3_get_auxdata) X(sqlite3_set_auxdata)
// clang-format on

typedef struct SqliteApi {
    SQLITE_FUNCTIONS(LIBRARY_POINTER)
    LIBRARY_POINTER(sqlite3_error_offset) /* NULL before SQLite 3.38 */
} SqliteApi;

/* Its functions can be called once sqlite_load has succeeded. */
extern SqliteApi sqlite;

bool sqlite_load(GError **error);

/* Returns the type that the column has in SQL. */
const char *sqlite_affinity(const Column *column);
