/* Streams a recording's own tables, and turns their ids into what means the same everywhere. */
#include "export/warehouse/warehouse.h"

#include "base/clock.h"
#include "export/core/selection.h"
#include "export/warehouse/warehouse_tables.h"
#include "util/failure.h"

typedef struct Pouring {
    const Query *query;
    Recording *recording;
    Sink *sink;
    Catalog *catalog;
    GByteArray *is_used;
} Pouring;

static void describe_each(GString *text, const char *option, const GPtrArray *values)
{
    for (guint i = 0; values && i < values->len; i++)
        g_string_append_printf(text, " %s %s", option, (const char *)values->pdata[i]);
}

bool warehouse_init(Warehouse *warehouse, const Query *query, const GPtrArray *tables,
                    GError **error)
{
    if (!check_filter_fits(query, error))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; query->filter && i < query->filter->formulas->len; i++)
        g_string_append_printf(text, " --where %s",
                               ((const Formula *)query->filter->formulas->pdata[i])->text);
    if (filter_has_range(query->filter))
        g_string_append_printf(text, " --time %" G_GUINT64_FORMAT "ns..%" G_GUINT64_FORMAT "ns",
                               query->filter->range.first, query->filter->range.last);
    describe_each(text, "--table", tables);
    describe_each(text, "--hide-image", query->style.hidden_images);
    describe_each(text, "--api-image", query->style.api_images);
    g_string_append(text, query->style.keeps_own_code ? " --own-code" : "");
    g_string_append(text, query->style.hides_inlined ? " --no-inline" : "");
    g_string_append(text, query->style.shows_mangled ? " --mangled" : "");
    *warehouse = (Warehouse){query, tables, g_utf8_make_valid(g_strchug(text->str), -1)};
    return true;
}

bool warehouse_fail_selection(const Recording *recording, const char *path, GError **error)
{
    return fail(error,
                "%s has %s already, exported with other options; use the same ones, or another -o",
                path, recording->path);
}

/* Returns the name, with as many _ after it as make it differ in any letter case from all that are
 * in `taken`, which it joins in lower case. Free it with g_free. */
static char *warehouse_unique_name(GHashTable *taken, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    GString *unique = g_string_new(valid);
    while (!g_hash_table_add(taken, g_utf8_strdown(unique->str, -1)))
        g_string_append_c(unique, '_');
    return g_string_free(unique, false);
}

static uint64_t stack_id(Pouring *pouring, uint64_t own_id)
{
    uint32_t id = catalog_add(pouring->catalog, pouring->recording, own_id);
    while (pouring->is_used->len <= id)
        g_byte_array_append(pouring->is_used, &(guint8){false}, 1);
    pouring->is_used->data[id] = true;
    return catalog_stack(pouring->catalog, id)->hash;
}

static SinkValue value_of(Pouring *pouring, const Column *column, uint64_t bits)
{
    switch (column->type) {
    case COLUMN_STRING:
        return (SinkValue){.text = recording_string(pouring->recording, bits)};
    case COLUMN_ENUM:
        return (SinkValue){.text = column_state_name(column, bits)};
    case COLUMN_TIME:
        return (SinkValue){bits - recording_start(pouring->recording)};
    case COLUMN_STACK:
        return (SinkValue){stack_id(pouring, bits)};
    default:
        return (SinkValue){bits};
    }
}

static void pour_rows(Pouring *pouring, const Table *table)
{
    Recording *recording = pouring->recording;
    g_autoptr(Scan) scan = is_event_table(table)
                               ? query_scan(pouring->query, recording, table, ALL_COLUMNS)
                               : scan_open(recording, table, ALL_COLUMNS);
    SinkValue values[MAX_SINK_COLUMNS] = {0};
    values[table->column_count].bits = warehouse_key(recording);
    for (const RowBuffer *rows; !pouring->sink->error && (rows = scan_next(scan));) {
        for (size_t row = 0; row < rows->count; row++) {
            for (size_t i = 0; i < table->column_count; i++)
                values[i] = value_of(pouring, &table->columns[i], rows->columns[i][row]);
            values[table->column_count + 1].bits =
                (recording->file->header.realtime_ns + values[0].bits) / NS_PER_US;
            pouring->sink->add(pouring->sink, values);
        }
    }
}

static void pour_table(Pouring *pouring, const Table *table)
{
    Sink *sink = pouring->sink;
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    static const char *const reserved[] = {"recording", "timestamp", "date", "host"};
    for (size_t i = 0; i < (sink->is_partitioned ? G_N_ELEMENTS(reserved) : 1); i++)
        g_hash_table_add(taken, g_strdup(reserved[i]));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    Column columns[MAX_SINK_COLUMNS];
    Table widened = {table->name, table->doc, columns, table->column_count};
    for (size_t i = 0; i < table->column_count; i++) {
        columns[i] = table->columns[i];
        g_ptr_array_add(names, warehouse_unique_name(taken, columns[i].name));
        columns[i].name = names->pdata[i];
    }
    columns[widened.column_count++] = recordings_table.columns[0];
    if (sink->is_partitioned && table_has_time(table))
        columns[widened.column_count++] =
            (Column){"timestamp", COLUMN_I64, timestamp_unit, "The row's time, in UTC"};
    sink->begin(sink, &widened, 0);
    pour_rows(pouring, table);
    sink->end(sink);
}

static bool is_wanted(const Warehouse *warehouse, Recording *recording, const Table *table)
{
    const Table *const replaced[] = {&stacks_table, &frames_table, &symbols_table};
    for (size_t i = 0; i < G_N_ELEMENTS(replaced); i++)
        if (g_str_equal(table->name, replaced[i]->name))
            return false;
    if (warehouse->tables && !g_ptr_array_find_with_equal_func((GPtrArray *)warehouse->tables,
                                                               table->name, g_str_equal, NULL))
        return false;
    return !is_event_table(table) || is_table_selected(warehouse->query, recording, table);
}

bool warehouse_pour(const Warehouse *warehouse, Recording *recording, Sink *sink, GError **error)
{
    g_autoptr(Catalog) catalog = catalog_new(&warehouse->query->style);
    g_autoptr(GByteArray) is_used = g_byte_array_new();
    Pouring pouring = {warehouse->query, recording, sink, catalog, is_used};
    g_autoptr(GPtrArray) tables = recording_data_tables(recording);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < tables->len && !sink->error; i++) {
        const Table *table = tables->pdata[i];
        if (g_hash_table_add(seen, (void *)table->name) && is_wanted(warehouse, recording, table))
            pour_table(&pouring, table);
    }
    pour_stacks(catalog, is_used, sink);
    pour_identity(warehouse, recording, sink);
    g_datalist_clear(&recording->caches);
    g_clear_pointer(&recording->stacks, stack_dictionary_free);
    if (!sink->error)
        return query_succeeded(warehouse->query, error);
    g_propagate_error(error, g_steal_pointer(&sink->error));
    return false;
}
