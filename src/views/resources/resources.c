/* The resources view: what each process used in all, or in each interval. */
#include "analysis/resources/resource_sums.h"
#include "query/scan/owners.h"
#include "views/core/units.h"
#include "views/core/view.h"

enum { BY_PROCESS, BY_INTERVAL };
static const char *const groupings[] = {"process", "interval", NULL};

/* The table's own columns, from RESOURCE_ELAPSED on, lie between these. */
enum { TIME, PID, FIRST_VALUE };
enum {
    PROCESS = FIRST_VALUE + RESOURCE_COLUMN_COUNT - RESOURCE_ELAPSED,
    COMMAND,
    EXACT,
    CPU,
    COLUMN_COUNT,
};

static size_t column_of(size_t stored)
{
    return FIRST_VALUE + stored - RESOURCE_ELAPSED;
}

static void add_row(Result *result, Recording *recording, const uint64_t *row)
{
    const Owner *process = recording_process(recording, row[RESOURCE_PROCESS]);
    bool is_remainder = row[RESOURCE_READING] == READING_REMAINDER;
    uint64_t start = recording->file->header.monotonic_ns;
    Cell cells[COLUMN_COUNT] = {
        [TIME] = cell_count(row[RESOURCE_TIME] - MIN(row[RESOURCE_TIME], start)),
        [PID] = cell_count(process->system_id),
        [PROCESS] = cell_text(is_remainder ? NAME_UNSAMPLED : process->name),
        [COMMAND] = cell_text(is_remainder ? NAME_UNSAMPLED : process->command),
        [EXACT] = cell_count(row[RESOURCE_READING] != READING_GONE),
        [CPU] = cell_count(row[RESOURCE_USER] + row[RESOURCE_SYSTEM]),
    };
    for (size_t i = RESOURCE_ELAPSED; i < RESOURCE_COLUMN_COUNT; i++)
        cells[column_of(i)] = cell_count(row[i]);
    result_add_row(result, cells);
}

static void add_readings(Result *result, const Query *query, Recording *recording)
{
    g_autoptr(Scan) scan = query_scan(query, recording, &resources_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);)
        add_row(result, recording, row);
}

static void note_totals(Result *result, const uint64_t *total)
{
    Amount amounts[RESOURCE_COLUMN_COUNT];
    for (size_t i = RESOURCE_USER; i < RESOURCE_RESIDENT; i++)
        amounts[i] = format_amount((double)total[i], resources_table.columns[i].unit);
    result_add_note(result, "In all: %s user, %s system; %s read, %s written.",
                    amounts[RESOURCE_USER].text, amounts[RESOURCE_SYSTEM].text,
                    amounts[RESOURCE_READ_BYTES].text, amounts[RESOURCE_WRITE_BYTES].text);
    result_add_note(result, "Faults: %s minor, %s major. Blocks: %s in, %s out.",
                    amounts[RESOURCE_MINOR_FAULTS].text, amounts[RESOURCE_MAJOR_FAULTS].text,
                    amounts[RESOURCE_BLOCKS_IN].text, amounts[RESOURCE_BLOCKS_OUT].text);
    result_add_note(result, "Switches: %s voluntary, %s involuntary.",
                    amounts[RESOURCE_VOLUNTARY_SWITCHES].text,
                    amounts[RESOURCE_INVOLUNTARY_SWITCHES].text);
}

static int compare_times(const void *first, const void *second, G_GNUC_UNUSED void *context)
{
    int64_t times[] = {((const Cell *)first)[TIME].integer, ((const Cell *)second)[TIME].integer};
    return (times[0] > times[1]) - (times[0] < times[1]);
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    bool is_by_interval = view_grouping(request, groupings) == BY_INTERVAL;
    ResultColumn columns[COLUMN_COUNT] = {
        [TIME] = {"time", CELL_INTEGER, "ns", is_by_interval ? 0 : LOOK_HIDDEN},
        [PID] = {"pid", CELL_INTEGER},
        [PROCESS] = {"process", CELL_TEXT},
        [COMMAND] = {"command", CELL_TEXT, .look = LOOK_HIDDEN},
        [EXACT] = {"exact", CELL_BOOL, .look = LOOK_HIDDEN},
        [CPU] = {"cpu", CELL_INTEGER, "ns", LOOK_HIDDEN},
    };
    uint64_t shown = COLUMN_BIT(RESOURCE_USER) | COLUMN_BIT(RESOURCE_SYSTEM) |
                     COLUMN_BIT(RESOURCE_MINOR_FAULTS) | COLUMN_BIT(RESOURCE_READ_BYTES) |
                     COLUMN_BIT(RESOURCE_WRITE_BYTES) | COLUMN_BIT(RESOURCE_THREADS) |
                     COLUMN_BIT(is_by_interval ? RESOURCE_RESIDENT : RESOURCE_PEAK_RESIDENT);
    for (size_t i = RESOURCE_ELAPSED; i < RESOURCE_COLUMN_COUNT; i++) {
        const Column *stored = &resources_table.columns[i];
        columns[column_of(i)] = (ResultColumn){stored->name, CELL_INTEGER, stored->unit,
                                               shown & COLUMN_BIT(i) ? 0 : LOOK_HIDDEN};
    }
    Result *result = result_new(WITH_COUNT(columns));
    const Query *query = &request->query;
    g_autoptr(ResourceSums) sums = resource_sums_new(query);
    for (guint i = 0; is_by_interval && i < query->recordings->len; i++)
        add_readings(result, query, query->recordings->pdata[i]);
    for (guint i = 0; !is_by_interval && i < sums->processes->len; i++) {
        const ResourceSum *sum = &g_array_index(sums->processes, ResourceSum, i);
        add_row(result, sum->recording, sum->row);
    }
    static const size_t order[] = {CPU, PID};
    result_sort(result, WITH_COUNT(order));
    if (is_by_interval)
        g_qsort_with_data(result->cells->data, (int)result_row_count(result),
                          COLUMN_COUNT * sizeof(Cell), compare_times, NULL);
    note_totals(result, sums->total);
    if (sums->has_gone)
        result_add_note(result, "Some processes were gone before their last figures could be "
                                "read; the rest of those is in " NAME_UNSAMPLED ".");
    return result;
}

const View resources_view = {
    .name = "resources",
    .doc = "CPU time, memory, faults and I/O of each process, or --by interval",
    .build = build,
    .table = &resources_table,
    .remedy = "record it again",
    .groupings = groupings,
};
