/* Loads the tables of processes and threads when they are first asked for. */
#include "query/scan/owners.h"

#include "query/scan/derived_tasks.h"
#include "query/scan/scan.h"
#include "tables/stacks.h"

static const Owner nobody = {.name = NAME_UNKNOWN, .command = NAME_UNKNOWN};

static Owner owner_of(const Recording *recording, const Table *table, const uint64_t *row)
{
    bool is_thread = table == &threads_table;
    uint64_t name_id = is_thread ? row[THREAD_NAME] : row[PROCESS_NAME];
    const char *name = name_id ? recording_string(recording, name_id) : NAME_UNKNOWN;
    if (is_thread)
        return (Owner){row[THREAD_TID],   row[THREAD_PROCESS], name, name,
                       row[THREAD_START], row[THREAD_END]};
    uint64_t command = row[PROCESS_COMMAND];
    return (Owner){row[PROCESS_PID],
                   row[PROCESS_ID],
                   name,
                   command ? recording_string(recording, command) : name,
                   row[PROCESS_START],
                   row[PROCESS_END]};
}

static const Owner *find(Recording *recording, const Table *table, size_t id_column, uint64_t id)
{
    GHashTable *owners = g_datalist_get_data(&recording->caches, table->name);
    if (!owners) {
        owners = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_autoptr(Scan) scan = scan_open(recording, table, ALL_COLUMNS);
        for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
            Owner owner = owner_of(recording, table, row);
            g_hash_table_insert(owners, GSIZE_TO_POINTER(row[id_column]),
                                g_memdup2(&owner, sizeof owner));
        }
        g_datalist_set_data_full(&recording->caches, table->name, owners,
                                 (GDestroyNotify)g_hash_table_unref);
    }
    const Owner *owner = g_hash_table_lookup(owners, GSIZE_TO_POINTER(id));
    return owner ? owner : &nobody;
}

const Owner *recording_process(Recording *recording, uint64_t id)
{
    return find(recording, &processes_table, PROCESS_ID, id);
}

const Owner *recording_thread(Recording *recording, uint64_t id)
{
    return find(recording, &threads_table, THREAD_ID, id);
}

int table_owner_column(const Table *table, const char *name)
{
    int column = table_column(table, name);
    return column >= 0 && table->columns[column].type == COLUMN_U32 ? column : -1;
}
