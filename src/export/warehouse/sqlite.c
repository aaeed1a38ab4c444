/* Adds recordings to an SQLite database, all in one transaction. */
#include "export/core/exporter.h"
#include "export/warehouse/database.h"
#include "files/output.h"
#include "util/failure.h"

#include <unistd.h>

/* "KYMO", for file(1) and for a later version of this layout. */
#define APPLICATION_ID "0x4b594d4f"

static const char *const descriptions[] = {
    "kymo_tables (name TEXT PRIMARY KEY, event TEXT UNIQUE, doc TEXT)",
    "kymo_columns (table_name TEXT, name TEXT, type TEXT, unit TEXT, doc TEXT,"
    " PRIMARY KEY (table_name, name))",
    "kymo_states (table_name TEXT, column_name TEXT, name TEXT, doc TEXT,"
    " PRIMARY KEY (table_name, column_name, name))",
};

static void remove_recording(Database *database, long long key)
{
    g_autoptr(GPtrArray) tables =
        database_ask(database, "SELECT table_name FROM kymo_columns JOIN sqlite_master AS m"
                               " ON m.name = table_name WHERE kymo_columns.name = 'recording'");
    for (guint i = 0; i < tables->len; i++)
        database_run(database, "DELETE FROM \"%w\" WHERE recording = %lld", tables->pdata[i], key);
}

/* A recording that was still being written when it was added takes the place of that start. */
static void add_recording(Database *database, const Warehouse *warehouse, Recording *recording)
{
    long long key = (long long)warehouse_key(recording);
    g_autoptr(GPtrArray) tables = database_ask(
        database, "SELECT name FROM kymo_tables WHERE event = %Q", recordings_table.name);
    g_autoptr(GPtrArray) earlier =
        !tables->len ? g_ptr_array_new()
                     : database_ask(database,
                                    "SELECT CASE WHEN selection <> %Q THEN 'other' WHEN size < %lld"
                                    " THEN 'shorter' END FROM \"%w\" WHERE recording = %lld",
                                    warehouse->selection, (long long)recording->file->size,
                                    tables->pdata[0], key);
    const char *state = earlier->len ? earlier->pdata[0] : "absent";
    if (g_str_equal(state, "shorter"))
        remove_recording(database, key);
    if (database->sink.error || !*state)
        return;
    GError *error = NULL;
    if (g_str_equal(state, "other"))
        warehouse_fail_selection(recording, database->name, &error);
    else
        warehouse_pour(warehouse, recording, &database->sink, &error);
    database->sink.error = error;
}

static bool add_all(const Warehouse *warehouse, const char *path, int draft_fd, GError **error)
{
    Database database;
    database_open(&database, path, draft_fd);
    if (draft_fd >= 0) {
        database_run(&database, "PRAGMA journal_mode = OFF");
        database_run(&database, "PRAGMA application_id = " APPLICATION_ID);
    }
    database_run(&database, "BEGIN IMMEDIATE");
    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++)
        database_run(&database, "CREATE TABLE IF NOT EXISTS %s", descriptions[i]);
    const GPtrArray *recordings = warehouse->query->recordings;
    for (guint i = 0; i < recordings->len && !database.sink.error; i++)
        add_recording(&database, warehouse, recordings->pdata[i]);
    database_run(&database, "COMMIT");
    database_close(&database);
    if (!database.sink.error)
        return true;
    g_propagate_error(error, database.sink.error);
    return false;
}

/* A new database gets its name only when it is whole, and only if no other has come to have it. */
static bool create_or_add(const Warehouse *warehouse, const char *path, GError **error)
{
    Output *output = output_open(path, OUTPUT_PRODUCT, error);
    if (!output)
        return false;
    g_autoptr(GError) failure = NULL;
    bool is_created = access(path, F_OK) != 0 &&
                      add_all(warehouse, path, output_fd(output), &failure) &&
                      output_commit_if_new(output, &failure);
    output_close(output, is_created ? &failure : NULL);
    if (!failure)
        return is_created || add_all(warehouse, path, -1, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool export_sqlite(const Query *query, const GPtrArray *tables, const char *path, GError **error)
{
    Warehouse warehouse;
    if (!warehouse_init(&warehouse, query, tables, error))
        return false;
    bool is_added = create_or_add(&warehouse, path, error);
    g_free(warehouse.selection);
    return is_added;
}
