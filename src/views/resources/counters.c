/* The counters view: each function's own count of every recorded counter, and its IPC. */
#include "analysis/resources/counter_facts.h"
#include "tables/run.h"
#include "views/core/summary.h"
#include "views/tally/tally.h"

enum { FIRST_COUNTER = 2 };

/* Returns the index of a counter that goes by one of these names, with any modifiers; or -1. */
static int find_counter(const ShownCounters *counters, const char *names)
{
    g_autofree char *pattern = g_strdup_printf("^(\\w+::)?(%s)(:[^:]+)*$", names);
    for (size_t i = 0; i < counters->count; i++)
        if (g_regex_match_simple(pattern, counters->metrics[i]->name, G_REGEX_CASELESS, 0))
            return (int)i;
    return -1;
}

static void lay_out(const ViewRequest *request, Layout *layout)
{
    ShownCounters counters;
    counters_find(&request->query, &counters, NULL);
    *layout = (Layout){
        &counter_facts,
        {
            {{"function", CELL_TEXT},
             LABEL_OF(LEAF_FUNCTION),
             .metric = counters.count ? counters.metrics[0]->name : NULL},
            {{"image", CELL_TEXT, .look = LOOK_MINOR}, LABEL_OF(LEAF_IMAGE)},
        },
        {{.keys = FACT_BIT(LEAF_ID),
          .order = {{SUM_OF(0)}, {LABEL_OF(LEAF_FUNCTION)}, {LABEL_OF(LEAF_IMAGE)}}}},
        .part_count = 1,
        .title = "Counts in each function's own code",
    };
    for (size_t i = 0; i < counters.count; i++)
        layout->columns[FIRST_COUNTER + i] = (LayoutColumn){
            {counters.metrics[i]->name, CELL_INTEGER, counters.metrics[i]->unit}, SUM_OF((int)i)};
    int cycles = find_counter(
        &counters,
        "(cpu-|perf_count_hw_cpu_|unhalted_core_|cpu_)?cycles|cpu_clk_unhalted|cycles_not_in_halt");
    int instructions = find_counter(
        &counters, "(perf_count_hw_|retired_)?instructions|instructions?_retired|inst_retired");
    if (cycles >= 0 && instructions >= 0)
        layout->columns[FIRST_COUNTER + counters.count] = (LayoutColumn){
            {"ipc", CELL_REAL}, {CELL_RATIO, .value = instructions, .other = cycles}};
}

static Result *build(const ViewRequest *request, GError **error)
{
    if (!counters_find(&request->query, &(ShownCounters){0}, error))
        return NULL;
    Layout layout;
    lay_out(request, &layout);
    g_autoptr(Tally) tally = tally_new(&request->query, &layout, 1, 0);
    Result *result = tally_result(tally, &layout);
    const CellRule *last = &layout.columns[result->column_count - 1].rule;
    if (last->kind == CELL_RATIO && tally_sum(tally, last->other))
        result_add_note(result, "In all: %.2f instructions a cycle.",
                        (double)tally_sum(tally, last->value) /
                            (double)tally_sum(tally, last->other));
    return result;
}

static bool has_counters(const Query *query)
{
    return counters_find(query, &(ShownCounters){0}, NULL);
}

const View counters_view = {
    .name = "counters",
    .doc = "each function's counts, and its instructions a cycle",
    .build = build,
    .lay_out = lay_out,
    .table = &settings_table,
    .remedy = "record it with --counters",
    .is_called_for = has_counters,
    .summarize = summary_add_rows,
    .section = SUMMARY_TIME,
};
