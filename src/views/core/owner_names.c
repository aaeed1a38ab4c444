/* Holds the rows of the tables of processes and threads. */
#include "views/core/owner_names.h"

#include "query/scan/derived_tasks.h"
#include "query/scan/scan.h"
#include "tables/stacks.h"

struct OwnerNames {
    Recording *recording;
    GHashTable *processes;
    GHashTable *threads;
};

static GHashTable *rows_by_id(Recording *recording, const Table *table)
{
    int id = table_column(table, "id");
    GHashTable *rows = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(Scan) scan = scan_open(recording, table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        g_hash_table_insert(rows, GSIZE_TO_POINTER(row[id]),
                            g_memdup2(row, table->column_count * sizeof *row));
    return rows;
}

OwnerNames *owner_names_load(Recording *recording)
{
    OwnerNames *names = g_new(OwnerNames, 1);
    *names = (OwnerNames){recording, rows_by_id(recording, &processes_table),
                          rows_by_id(recording, &threads_table)};
    return names;
}

void owner_names_free(OwnerNames *names)
{
    g_hash_table_unref(names->processes);
    g_hash_table_unref(names->threads);
    g_free(names);
}

Owner owner_names_get(const OwnerNames *names, uint64_t process, uint64_t thread)
{
    Owner owner = {.process = NAME_UNKNOWN, .command = NAME_UNKNOWN, .thread = NAME_UNKNOWN};
    const uint64_t *row = g_hash_table_lookup(names->processes, GSIZE_TO_POINTER(process));
    if (row) {
        owner.pid = row[PROCESS_PID];
        owner.process = recording_string(names->recording, row[PROCESS_NAME]);
        owner.command = row[PROCESS_COMMAND]
                            ? recording_string(names->recording, row[PROCESS_COMMAND])
                            : owner.process;
    }
    row = g_hash_table_lookup(names->threads, GSIZE_TO_POINTER(thread));
    if (row) {
        owner.tid = row[THREAD_TID];
        owner.thread = recording_string(names->recording, row[THREAD_NAME]);
        owner.lifetime_ns = row[THREAD_END] - MIN(row[THREAD_END], row[THREAD_START]);
    }
    return owner;
}
