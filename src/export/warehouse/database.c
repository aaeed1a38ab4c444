/* Creates or widens each table, and inserts its rows. */
#include "export/warehouse/database.h"

#include "export/warehouse/draft_vfs.h"
#include "query/sql/sqlite_library.h"
#include "util/failure.h"

enum { BUSY_TIMEOUT_MS = 60000 };

static void fail_database(Database *database)
{
    if (!database->sink.error)
        fail(&database->sink.error, "cannot add to %s: %s", database->name,
             sqlite.sqlite3_errmsg(database->connection));
}

static sqlite3_stmt *prepare(Database *database, const char *text)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite.sqlite3_prepare_v2(database->connection, text, -1, &statement, NULL) != SQLITE_OK)
        fail_database(database);
    return statement;
}

GPtrArray *database_ask(Database *database, const char *format, ...)
{
    GPtrArray *answers = g_ptr_array_new_with_free_func(g_free);
    if (database->sink.error)
        return answers;
    va_list arguments;
    va_start(arguments, format);
    char *text = sqlite.sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_stmt *statement = prepare(database, text);
    sqlite.sqlite3_free(text);
    int status = SQLITE_DONE;
    while (statement && (status = sqlite.sqlite3_step(statement)) == SQLITE_ROW) {
        const char *answer = (const char *)sqlite.sqlite3_column_text(statement, 0);
        g_ptr_array_add(answers, g_strdup(answer ? answer : ""));
    }
    if (status != SQLITE_DONE)
        fail_database(database);
    sqlite.sqlite3_finalize(statement);
    return answers;
}

static bool has_rows(GPtrArray *answers)
{
    g_autoptr(GPtrArray) owned = answers;
    return owned->len;
}

static bool is_text(const Column *column)
{
    return column->type == COLUMN_STRING || column->type == COLUMN_ENUM;
}

static const char *affinity_of(const Column *column)
{
    return column->unit == timestamp_unit ? "TEXT" : sqlite_affinity(column);
}

static void append_name(GString *text, const char *name)
{
    g_autoptr(GString) escaped = g_string_new(name);
    g_string_replace(escaped, "\"", "\"\"", 0);
    g_string_append_printf(text, "\"%s\"", escaped->str);
}

static void append_columns(GString *text, const Table *table, size_t count, bool with_types)
{
    for (size_t i = 0; i < count; i++) {
        append_name(g_string_append(text, i ? ", " : "("), table->columns[i].name);
        if (with_types)
            g_string_append_printf(text, " %s", affinity_of(&table->columns[i]));
    }
}

/* SQLite ignores case in names and keeps some for itself, and the user may have tables here too.
 * Returns the name that the table has in the database. */
static char *find_or_create(Database *database, const Table *table, size_t key_columns)
{
    g_autoptr(GPtrArray) known =
        database_ask(database, "SELECT name FROM kymo_tables WHERE event = %Q", table->name);
    g_autoptr(GString) name = g_string_new(known->len ? known->pdata[0] : table->name);
    if (!known->len && g_ascii_strncasecmp(name->str, "sqlite_", strlen("sqlite_")) == 0)
        g_string_prepend_c(name, '_');
    while (!known->len &&
           has_rows(database_ask(
               database, "SELECT 1 FROM sqlite_master WHERE name = %Q COLLATE NOCASE", name->str)))
        g_string_append_c(name, '_');
    g_autoptr(GString) columns = g_string_new(NULL);
    append_columns(columns, table, table->column_count, true);
    if (key_columns) {
        append_columns(g_string_append(columns, ", PRIMARY KEY "), table, key_columns, false);
        g_string_append_c(columns, ')');
    }
    database_run(database, "CREATE TABLE IF NOT EXISTS \"%w\" %s)", name->str, columns->str);
    database_run(database, "INSERT OR IGNORE INTO kymo_tables VALUES (%Q, %Q, %Q)", name->str,
                 table->name, table->doc);
    return g_strdup(name->str);
}

static void describe_column(Database *database, const char *table, const Column *column)
{
    if (!has_rows(database_ask(database,
                               "SELECT 1 FROM pragma_table_info(%Q) WHERE name = %Q COLLATE NOCASE",
                               table, column->name)))
        database_run(database, "ALTER TABLE \"%w\" ADD COLUMN \"%w\" %s", table, column->name,
                     affinity_of(column));
    bool is_timestamp = column->unit == timestamp_unit;
    database_run(database, "INSERT OR IGNORE INTO kymo_columns VALUES (%Q, %Q, %Q, %Q, %Q)", table,
                 column->name, is_timestamp ? "timestamp" : column_type_name(column->type),
                 is_timestamp ? "" : column->unit, column->doc);
    for (size_t i = 0; i < column->state_count; i++)
        database_run(database, "INSERT OR IGNORE INTO kymo_states VALUES (%Q, %Q, %Q, %Q)", table,
                     column->name, column->states[i].name, column->states[i].doc);
}

static void begin_table(Sink *sink, const Table *table, size_t key_columns)
{
    Database *database = (Database *)sink;
    g_autofree char *name = find_or_create(database, table, key_columns);
    g_autoptr(GString) insert = g_string_new("INSERT OR IGNORE INTO ");
    append_name(insert, name);
    append_columns(insert, table, table->column_count, false);
    for (size_t i = 0; i < table->column_count; i++) {
        describe_column(database, name, &table->columns[i]);
        g_string_append(insert, i ? ", " : ") VALUES (");
        g_string_append(insert, table->columns[i].unit == timestamp_unit
                                    ? "strftime('%Y-%m-%d %H:%M:%f', ? / 1e6, 'unixepoch')"
                                    : "?");
    }
    database->table = table;
    database->insert = sink->error ? NULL : prepare(database, g_string_append_c(insert, ')')->str);
}

static void bind_value(sqlite3_stmt *statement, int place, const Column *column, SinkValue value)
{
    if (column->type == COLUMN_F64)
        sqlite.sqlite3_bind_double(statement, place, real_of_bits(value.bits));
    else if (!is_text(column))
        sqlite.sqlite3_bind_int64(statement, place, (sqlite3_int64)value.bits);
    else if (g_utf8_validate(value.text, -1, NULL))
        sqlite.sqlite3_bind_text(statement, place, value.text, -1, SQLITE_STATIC);
    else
        sqlite.sqlite3_bind_text(statement, place, g_utf8_make_valid(value.text, -1), -1, g_free);
}

static void add_row(Sink *sink, const SinkValue *row)
{
    Database *database = (Database *)sink;
    if (sink->error)
        return;
    for (size_t i = 0; i < database->table->column_count; i++)
        bind_value(database->insert, (int)i + 1, &database->table->columns[i], row[i]);
    if (sqlite.sqlite3_step(database->insert) != SQLITE_DONE)
        fail_database(database);
    sqlite.sqlite3_reset(database->insert);
}

static void end_table(Sink *sink)
{
    sqlite.sqlite3_finalize(g_steal_pointer(&((Database *)sink)->insert));
}

static const char *register_draft(int fd)
{
    sqlite3_vfs *vfs = draft_vfs(sqlite.sqlite3_vfs_find(NULL), fd);
    sqlite.sqlite3_vfs_register(vfs, false);
    return vfs->zName;
}

void database_open(Database *database, const char *path, int draft_fd)
{
    *database = (Database){{.begin = begin_table, .add = add_row, .end = end_table}, path};
    if (!sqlite_load(&database->sink.error))
        return;
    /* A name such as ":memory:" or "file:x" would mean something else to SQLite. */
    g_autofree char *absolute = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    if (sqlite.sqlite3_open_v2(absolute, &database->connection,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                               draft_fd < 0 ? NULL : register_draft(draft_fd)) != SQLITE_OK)
        fail_database(database);
    else
        sqlite.sqlite3_busy_timeout(database->connection, BUSY_TIMEOUT_MS);
}

void database_close(Database *database)
{
    if (database->connection)
        sqlite.sqlite3_close(database->connection);
}
