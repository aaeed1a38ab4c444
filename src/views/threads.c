/* The threads view: the weight of each thread. */
#include "format/id_map.h"
#include "format/tables_stacks.h"
#include "query/derived_tasks.h"
#include "query/scan.h"
#include "views/view.h"

enum { PID, TID, TOTAL, THREAD, PROCESS, COMMAND };

typedef struct OwnerSum {
    uint64_t process;
    uint64_t thread;
    uint64_t weight;
} OwnerSum;

typedef struct OwnerSums {
    IdMap positions; /* counted from 1 */
    GArray *sums;
} OwnerSums;

static void add_events(void *context, const Events *events)
{
    OwnerSums *owners = context;
    for (size_t i = 0; i < events->count; i++) {
        if (!events->weight[i])
            continue;
        uint32_t *position =
            id_map_slot(&owners->positions, events->thread[i], (uint32_t)events->process[i]);
        if (!*position)
            *position = g_array_append_vals(owners->sums,
                                            &(OwnerSum){events->process[i], events->thread[i]}, 1)
                            ->len;
        g_array_index(owners->sums, OwnerSum, *position - 1).weight += events->weight[i];
    }
}

/* Returns a table's rows by their ids. */
static GHashTable *load_rows(Recording *recording, const Table *table, size_t id_column)
{
    GHashTable *rows = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(Scan) scan = scan_open(recording, table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        g_hash_table_insert(rows, GSIZE_TO_POINTER(row[id_column]),
                            g_memdup2(row, table->column_count * sizeof *row));
    return rows;
}

static const char *text_in(const Recording *recording, const uint64_t *row, size_t column,
                           const char *absent)
{
    return row && row[column] ? recording_string(recording, row[column]) : absent;
}

static void add_recording(Result *result, const Query *query, Recording *recording)
{
    g_autoptr(GArray) sums = g_array_new(false, false, sizeof(OwnerSum));
    OwnerSums owners = {.sums = sums};
    query_visit(query, recording, EVENT_OWNER, add_events, &owners);
    id_map_clear(&owners.positions);
    g_autoptr(GHashTable) processes = load_rows(recording, &processes_table, PROCESS_ID);
    g_autoptr(GHashTable) threads = load_rows(recording, &threads_table, THREAD_ID);
    for (guint i = 0; i < sums->len; i++) {
        const OwnerSum *sum = &g_array_index(sums, OwnerSum, i);
        const uint64_t *process = g_hash_table_lookup(processes, GSIZE_TO_POINTER(sum->process));
        const uint64_t *thread = g_hash_table_lookup(threads, GSIZE_TO_POINTER(sum->thread));
        const char *name = text_in(recording, process, PROCESS_NAME, NAME_UNKNOWN);
        result_add_row(
            result, (Cell[]){
                        [PID] = cell_count(process ? process[PROCESS_PID] : 0),
                        [TID] = cell_count(thread ? thread[THREAD_TID] : 0),
                        [TOTAL] = cell_count(sum->weight),
                        [THREAD] = cell_text(text_in(recording, thread, THREAD_NAME, NAME_UNKNOWN)),
                        [PROCESS] = cell_text(name),
                        [COMMAND] = cell_text(text_in(recording, process, PROCESS_COMMAND, name)),
                    });
        result->whole += sum->weight;
    }
}

Result *build_threads_view(const ViewRequest *request, GError **error)
{
    (void)error;
    const Query *query = &request->query;
    const ResultColumn columns[] = {
        [PID] = {"pid", CELL_INTEGER},
        [TID] = {"tid", CELL_INTEGER},
        [TOTAL] = {"total", CELL_INTEGER, query->metric->unit, LOOK_SHARE | LOOK_BAR},
        [THREAD] = {"thread", CELL_TEXT},
        [PROCESS] = {"process", CELL_TEXT, .look = LOOK_HIDDEN},
        [COMMAND] = {"command", CELL_TEXT, .look = LOOK_MINOR},
    };
    Result *result = result_new(WITH_COUNT(columns));
    for (guint i = 0; i < query->recordings->len; i++)
        add_recording(result, query, query->recordings->pdata[i]);
    static const size_t order[] = {TOTAL, THREAD};
    result_sort(result, WITH_COUNT(order));
    return result;
}
