/* Every table as a virtual table of SQLite, which streams through the recordings in turn. */
#include "query/filter/term.h"
#include "query/scan/scan.h"
#include "query/sql/sql_parts.h"

/* A table, with the columns that it has in any of the recordings. Its origin comes after them. */
typedef struct Union {
    GPtrArray *recordings;
    const Table *first;
    GPtrArray *columns;
    uint64_t row_count; /* a guess, for a derived table */
} Union;

typedef struct VirtualTable {
    sqlite3_vtab base;
    const Union *all;
} VirtualTable;

typedef struct VirtualCursor {
    sqlite3_vtab_cursor base;
    const Union *all;
    uint64_t used; /* a bit for each column of the union; the last stands for all from there on */
    double earliest;
    double latest;
    guint next_recording;
    const Table *table; /* as the current recording declares it */
    int *own_columns;   /* by column of the union; -1 where it lacks one */
    Scan *scan;
    const RowBuffer *rows;
    size_t row;
} VirtualCursor;

enum { GUESSED_DERIVED_ROWS = 1000, BOUND_IS_EARLIEST = '>', BOUND_IS_LATEST = '<' };

/* SQLite ignores case in names, so a column that clashes with an earlier one gets a _ added. */
static void declare_column(GString *text, GHashTable *used, const char *name, const char *type)
{
    g_autoptr(GString) unique = g_string_new(name);
    while (!g_hash_table_add(used, g_ascii_strdown(unique->str, -1)))
        g_string_append_c(unique, '_');
    char *declaration = sqlite.sqlite3_mprintf("\"%w\" %s,", unique->str, type);
    g_string_append(text, declaration);
    sqlite.sqlite3_free(declaration);
}

static int connect_table(sqlite3 *database, void *context, int count, const char *const *arguments,
                         sqlite3_vtab **made, char **error)
{
    (void)count, (void)arguments, (void)error;
    const Union *all = context;
    g_autoptr(GString) text = g_string_new("CREATE TABLE x(");
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < all->columns->len; i++) {
        const Column *column = all->columns->pdata[i];
        declare_column(text, used, column->name, sqlite_affinity(column));
    }
    declare_column(text, used, "origin", all->recordings->len > 1 ? "TEXT" : "TEXT HIDDEN");
    text->str[text->len - 1] = ')';
    int status = sqlite.sqlite3_declare_vtab(database, text->str);
    if (status == SQLITE_OK)
        *made = g_memdup2(&(VirtualTable){.all = all}, sizeof(VirtualTable));
    return status;
}

static int disconnect_table(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

/* The plan is the columns used, in hex, a space, and then a letter for each bound on the time.
 * SQLite still tests each row against the bounds. */
static int make_plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    const Union *all = ((VirtualTable *)table)->all;
    g_autoptr(GString) bounds = g_string_new(NULL);
    for (int i = 0; table_has_time(all->first) && i < info->nConstraint; i++) {
        int operation = info->aConstraint[i].op;
        bool is_earliest =
            operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE;
        bool is_latest =
            operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE;
        if (!info->aConstraint[i].usable || info->aConstraint[i].iColumn != 0 ||
            !(is_earliest || is_latest))
            continue;
        g_string_append_c(bounds, is_earliest ? BOUND_IS_EARLIEST : BOUND_IS_LATEST);
        info->aConstraintUsage[i].argvIndex = (int)bounds->len;
    }
    info->idxStr = sqlite.sqlite3_mprintf("%llx %s", info->colUsed, bounds->str);
    info->needToFreeIdxStr = true;
    info->estimatedRows = (sqlite3_int64)(all->row_count / (1 + bounds->len)) + 1;
    info->estimatedCost = (double)info->estimatedRows + GUESSED_DERIVED_ROWS;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **made)
{
    VirtualCursor *cursor = g_new0(VirtualCursor, 1);
    cursor->all = ((VirtualTable *)table)->all;
    cursor->own_columns = g_new(int, cursor->all->columns->len);
    *made = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    VirtualCursor *cursor = (VirtualCursor *)base;
    g_clear_pointer(&cursor->scan, scan_close);
    g_free(cursor->own_columns);
    g_free(cursor);
    return SQLITE_OK;
}

/* A double is exact only to a few microseconds at worst, so the range is widened by a margin. */
static uint64_t absolute_time(const Recording *recording, double since_start, double margin_ns)
{
    return (uint64_t)CLAMP((double)recording_start(recording) + since_start + margin_ns, 0, 0x1p63);
}

static void open_recording(VirtualCursor *cursor, Recording *recording)
{
    const Union *all = cursor->all;
    cursor->table = recording_find_table(recording, all->first->name);
    if (!cursor->table || !g_str_equal(cursor->table->name, all->first->name))
        return;
    uint64_t wanted = 0;
    for (guint i = 0; i < all->columns->len; i++) {
        int own = table_column(cursor->table, ((const Column *)all->columns->pdata[i])->name);
        cursor->own_columns[i] = own;
        wanted |= own >= 0 && cursor->used & COLUMN_BIT(MIN(i, 63)) ? COLUMN_BIT(own) : 0;
    }
    cursor->scan = scan_open(recording, cursor->table, wanted);
    if (table_has_time(cursor->table) && cursor->own_columns[0] == 0)
        scan_skip_outside(cursor->scan,
                          (TimeRange){absolute_time(recording, cursor->earliest, -1e4),
                                      absolute_time(recording, cursor->latest, 1e4)});
}

static int next_row(sqlite3_vtab_cursor *base)
{
    VirtualCursor *cursor = (VirtualCursor *)base;
    if (cursor->rows && ++cursor->row < cursor->rows->count)
        return SQLITE_OK;
    cursor->row = 0;
    while (!(cursor->rows = cursor->scan ? scan_next(cursor->scan) : NULL) &&
           cursor->next_recording < cursor->all->recordings->len) {
        g_clear_pointer(&cursor->scan, scan_close);
        open_recording(cursor, cursor->all->recordings->pdata[cursor->next_recording++]);
    }
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                      sqlite3_value **values)
{
    (void)number;
    VirtualCursor *cursor = (VirtualCursor *)base;
    g_clear_pointer(&cursor->scan, scan_close);
    char *space;
    *cursor = (VirtualCursor){cursor->base, cursor->all, g_ascii_strtoull(plan, &space, 16),
                              -0x1p63,      0x1p63,      .own_columns = cursor->own_columns};
    for (int i = 0; i < count; i++) {
        int type = sqlite.sqlite3_value_type(values[i]);
        if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
            continue;
        double bound = sqlite.sqlite3_value_double(values[i]);
        if (space[1 + i] == BOUND_IS_EARLIEST)
            cursor->earliest = MAX(cursor->earliest, bound);
        else
            cursor->latest = MIN(cursor->latest, bound);
    }
    return next_row(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((VirtualCursor *)base)->rows;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
    const VirtualCursor *cursor = (VirtualCursor *)base;
    uint64_t origin = cursor->next_recording - 1;
    const Recording *recording = cursor->all->recordings->pdata[origin];
    if ((guint)index == cursor->all->columns->len) {
        sqlite.sqlite3_result_text(context, recording->origin, -1, SQLITE_STATIC);
        return SQLITE_OK;
    }
    int own = cursor->own_columns[index];
    if (own < 0)
        return SQLITE_OK;
    const Column *column = &cursor->table->columns[own];
    uint64_t value = cursor->rows->columns[own][cursor->row];
    if (column->type == COLUMN_TIME)
        value -= recording_start(recording);
    if (column->type == COLUMN_STACK && value)
        value |= origin << SQL_STACK_BITS;
    if (column->type == COLUMN_STRING)
        sqlite.sqlite3_result_text(context, recording_string(recording, value), -1, SQLITE_STATIC);
    else if (column->type == COLUMN_ENUM)
        sqlite.sqlite3_result_text(context, column_state_name(column, value), -1, SQLITE_STATIC);
    else if (column->type == COLUMN_F64)
        sqlite.sqlite3_result_double(context, real_of_bits(value));
    else
        sqlite.sqlite3_result_int64(context, (sqlite3_int64)value);
    return SQLITE_OK;
}

/* It must not depend on which chunks were skipped: SQLite may split an OR into several scans. */
static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const VirtualCursor *cursor = (VirtualCursor *)base;
    *id = ((sqlite3_int64)(cursor->next_recording - 1) << 40) + 1 +
          (sqlite3_int64)(scan_position(cursor->scan) + cursor->row);
    return SQLITE_OK;
}

static const sqlite3_module module = {
    .xConnect = connect_table,
    .xBestIndex = make_plan,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = give_column,
    .xRowid = give_row_id,
};

static void free_union(void *pointer)
{
    g_ptr_array_unref(((Union *)pointer)->columns);
    g_free(pointer);
}

static gboolean has_same_name(const void *left, const void *right)
{
    return g_str_equal(((const Column *)left)->name, ((const Column *)right)->name);
}

/* SQLite makes no index on a virtual table, but does on a copy. Tables that are looked up by id are
 * small, so they are copied when a statement first reads them, and joins with them are fast. */
static void register_table(sqlite3 *database, Union *all)
{
    const char *name = all->first->name;
    bool is_looked_up = g_str_has_prefix(name, BUILT_IN_PREFIX) &&
                        (all->first->is_dictionary || table_column(all->first, "tid") > 0 ||
                         table_column(all->first, "pid") > 0);
    g_autofree char *module_name = g_strconcat(name, is_looked_up ? "_rows" : "", NULL);
    char *view = sqlite.sqlite3_mprintf(
        "CREATE TEMP VIEW \"%w\" AS WITH copy AS MATERIALIZED (SELECT * FROM \"%w\") "
        "SELECT * FROM copy",
        name, module_name);
    sqlite.sqlite3_create_module_v2(database, module_name, &module, all, free_union);
    if (is_looked_up)
        sqlite.sqlite3_exec(database, view, NULL, NULL, NULL);
    sqlite.sqlite3_free(view);
}

void sql_add_tables(sqlite3 *database, GPtrArray *recordings)
{
    g_autoptr(GHashTable) unions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < recordings->len; i++) {
        g_autoptr(GPtrArray) tables = recording_all_tables(recordings->pdata[i]);
        for (guint j = 0; j < tables->len; j++) {
            const Table *table = tables->pdata[j];
            Union *all = g_hash_table_lookup(unions, table->name);
            if (!all) {
                all = g_memdup2(&(Union){recordings, table, g_ptr_array_new()}, sizeof *all);
                g_hash_table_insert(unions, (void *)table->name, all);
            }
            const StoredTable *stored = recording_table(recordings->pdata[i], table->name);
            all->row_count += stored ? stored->row_count : GUESSED_DERIVED_ROWS;
            for (size_t k = 0; k < table->column_count; k++)
                if (!g_ptr_array_find_with_equal_func(all->columns, &table->columns[k],
                                                      has_same_name, NULL))
                    g_ptr_array_add(all->columns, (void *)&table->columns[k]);
        }
    }
    g_autoptr(GList) list = g_hash_table_get_values(unions);
    for (GList *link = list; link; link = link->next)
        register_table(database, link->data);
}
