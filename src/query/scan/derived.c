/* Lists the derived tables, and finds any table of a recording among them or the stored ones. */
#include "query/scan/derived.h"

#include "query/scan/derived_heap.h"
#include "query/scan/derived_tasks.h"

/* These are in query/path, which builds on this folder. */
extern const DerivedTable derived_critical_path, derived_critical_steps;

/* To add a table, write its file and list it here. */
static const DerivedTable *const all_derived_tables[] = {
    &derived_processes,     &derived_threads,        &derived_heap_blocks,
    &derived_heap_peak,     &derived_heap_sizes,     &derived_mappings,
    &derived_critical_path, &derived_critical_steps, NULL,
};

static const DerivedTable *find_derived(const Table *table)
{
    for (const DerivedTable *const *derived = all_derived_tables; *derived; derived++)
        if ((*derived)->table == table)
            return *derived;
    return NULL;
}

Scan *scan_open(Recording *recording, const Table *table, uint64_t wanted)
{
    const DerivedTable *derived = find_derived(table);
    return derived ? scan_open_derived(derived, derived->open(derived, recording))
                   : scan_open_stored(recording, table, wanted);
}

bool recording_has_table(const Recording *recording, const Table *table)
{
    const DerivedTable *derived = find_derived(table);
    return recording_table(recording, derived ? derived->source->name : table->name);
}

bool table_is_analysis(const Table *table)
{
    return find_derived(table) && find_derived(table)->add_caveats;
}

void table_add_caveats(const Table *table, Recording *recording, GPtrArray *caveats)
{
    if (table_is_analysis(table) && recording_has_table(recording, table))
        find_derived(table)->add_caveats(recording, caveats);
}

GPtrArray *recording_data_tables(const Recording *recording)
{
    GPtrArray *tables = recording_all_tables(recording);
    for (guint i = tables->len; i-- > 0;)
        if (table_is_analysis(tables->pdata[i]))
            g_ptr_array_remove_index(tables, i);
    return tables;
}

GPtrArray *recording_all_tables(const Recording *recording)
{
    GPtrArray *tables = g_ptr_array_new();
    for (guint i = 0; i < recording->tables->len; i++)
        g_ptr_array_add(tables, ((const StoredTable *)recording->tables->pdata[i])->table);
    for (const DerivedTable *const *derived = all_derived_tables; *derived; derived++)
        if (recording_has_table(recording, (*derived)->table))
            g_ptr_array_add(tables, (void *)(*derived)->table);
    return tables;
}

const Table *recording_find_table(const Recording *recording, const char *name)
{
    g_autoptr(GPtrArray) tables = recording_all_tables(recording);
    g_autofree char *prefixed = g_strconcat(BUILT_IN_PREFIX, name, NULL);
    const Table *found = NULL;
    for (guint i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        if (g_str_equal(table->name, name))
            return table;
        if (g_str_equal(table->name, prefixed))
            found = table;
    }
    return found;
}

uint64_t recording_count_rows(Recording *recording, const Table *table)
{
    if (!find_derived(table)) {
        const StoredTable *stored = recording_table(recording, table->name);
        return stored ? stored->row_count : 0;
    }
    uint64_t count = 0;
    g_autoptr(Scan) scan = scan_open(recording, table, 0);
    for (const RowBuffer *rows; (rows = scan_next(scan));)
        count += rows->count;
    return count;
}
