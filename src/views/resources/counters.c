/* The counters view: each function's own count of every recorded counter, and its IPC. */
#include "tables/counters.h"
#include "query/call_tree.h"
#include "query/recorded_metrics.h"
#include "tables/run.h"
#include "util/failure.h"
#include "views/core/summary.h"

enum { FUNCTION, IMAGE, FIRST_COUNTER, MAX_SHOWN = 16 };

typedef struct ShownCounters {
    const Metric *metrics[MAX_SHOWN];
    size_t count;
    FunctionSet *functions;
    GPtrArray *rows; /* of cells, by function */
} ShownCounters;

static void add_counter(ShownCounters *counters, Query query, size_t index, Result *result)
{
    query.metric = counters->metrics[index];
    g_autoptr(CallTree) tree = call_tree_build(&query);
    for (size_t i = 1; i < tree->node_count; i++) {
        if (!tree->nodes[i].self)
            continue;
        uint32_t id = function_set_add(counters->functions,
                                       function_set_get(tree->functions, tree->nodes[i].function));
        if (id == counters->rows->len)
            g_ptr_array_add(counters->rows, g_new0(Cell, result->column_count));
        Cell *cells = counters->rows->pdata[id];
        cells[FIRST_COUNTER + index].integer += (int64_t)tree->nodes[i].self;
    }
}

/* Returns the column of a counter that goes by one of these names, with any modifiers; or 0. */
static size_t find_column(const ShownCounters *counters, const char *names)
{
    g_autofree char *pattern = g_strdup_printf("^(\\w+::)?(%s)(:[^:]+)*$", names);
    for (size_t i = 0; i < counters->count; i++)
        if (g_regex_match_simple(pattern, counters->metrics[i]->name, G_REGEX_CASELESS, 0))
            return FIRST_COUNTER + i;
    return 0;
}

static bool find_counters(ShownCounters *counters, const Query *query, GError **error)
{
    const Recording *first = query->recordings->pdata[0];
    for (guint i = 0; i < first->tables->len && counters->count < MAX_SHOWN; i++) {
        const char *name = counter_of_table(((StoredTable *)first->tables->pdata[i])->table);
        Query one = *query;
        one.metric = name ? metric_find_in(query->recordings, name, NULL) : NULL;
        if (one.metric && !query_check(&one, error))
            return false;
        if (one.metric)
            counters->metrics[counters->count++] = one.metric;
    }
    return counters->count ||
           fail(error, "%s: has no counters; record it with --counters", first->path);
}

static Result *build(const ViewRequest *request, GError **error)
{
    g_autoptr(FunctionSet) functions = function_set_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    ShownCounters counters = {.functions = functions, .rows = rows};
    if (!find_counters(&counters, &request->query, error))
        return NULL;
    ResultColumn columns[FIRST_COUNTER + MAX_SHOWN + 1] = {
        [FUNCTION] = {"function", CELL_TEXT}, [IMAGE] = {"image", CELL_TEXT, .look = LOOK_MINOR}};
    size_t count = FIRST_COUNTER;
    for (size_t i = 0; i < counters.count; i++)
        columns[count++] =
            (ResultColumn){counters.metrics[i]->name, CELL_INTEGER, counters.metrics[i]->unit};
    size_t cycles = find_column(
        &counters,
        "(cpu-|perf_count_hw_cpu_|unhalted_core_|cpu_)?cycles|cpu_clk_unhalted|cycles_not_in_halt");
    size_t instructions = find_column(
        &counters, "(perf_count_hw_|retired_)?instructions|instructions?_retired|inst_retired");
    size_t ipc = cycles && instructions ? count++ : 0;
    if (ipc)
        columns[ipc] = (ResultColumn){"ipc", CELL_REAL};

    Result *result = result_new(columns, count);
    result->title = g_strdup("Counts in each function's own code");
    for (size_t i = 0; i < counters.count; i++)
        add_counter(&counters, request->query, i, result);
    int64_t sums[2] = {0};
    for (guint id = 0; id < rows->len; id++) {
        Cell *cells = rows->pdata[id];
        cells[FUNCTION] = cell_text(function_set_get(functions, id)->name);
        cells[IMAGE] = cell_text(function_set_get(functions, id)->image);
        if (ipc && cells[cycles].integer)
            cells[ipc].real = (double)cells[instructions].integer / (double)cells[cycles].integer;
        sums[0] += ipc ? cells[instructions].integer : 0;
        sums[1] += ipc ? cells[cycles].integer : 0;
        result_add_row(result, cells);
    }
    if (sums[1])
        result_add_note(result, "In all: %.2f instructions a cycle.",
                        (double)sums[0] / (double)sums[1]);
    static const size_t order[] = {FIRST_COUNTER, FUNCTION, IMAGE};
    result_sort(result, WITH_COUNT(order));
    return result;
}

static bool has_counters(const Query *query)
{
    return find_counters(&(ShownCounters){0}, query, NULL);
}

static bool is_counter(const Table *table)
{
    return counter_of_table(table);
}

const View counters_view = {
    .name = "counters",
    .doc = "each function's counts, and its instructions a cycle",
    .build = build,
    .table = &settings_table,
    .remedy = "record it with --counters",
    .is_called_for = has_counters,
    .summarize = summary_add_rows,
    .section = SUMMARY_TIME,
    .breakdown = {{{BY_FUNCTION, "function"}}, .sums = is_counter},
};
