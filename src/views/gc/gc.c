/* The gc view: pauses for garbage collection by collector, cause and phase, and the longest. */
#include "tables/gc.h"
#include "analysis/gc/gc_facts.h"
#include "views/core/summary.h"
#include "views/tally/tally.h"

enum { KIND, NAME, TIME = 10 };
enum { MAX_LONG_PAUSES = 5 };

#define PAUSES_BY(kind, label)                                          \
    {                                                                   \
        .keys = FACT_BIT(label), .needs_labels = FACT_BIT(label),       \
        .order = {{SUM_OF(PAUSED_TOTAL)}, {LABEL_OF(label)}},           \
        .rules = {[KIND] = FIXED_TEXT(kind), [NAME] = LABEL_OF(label)}, \
    }

static const Layout pauses = {
    &gc_facts,
    {
        [KIND] = {{"kind", CELL_TEXT, .look = LOOK_MINOR}},
        [NAME] = {{"name", CELL_TEXT}},
        {{"total", CELL_INTEGER, "ns", LOOK_SHARE}, SUM_OF(PAUSED_TOTAL)},
        {{"count", CELL_INTEGER, ""}, SUM_OF(PAUSED_COUNT)},
        {{"p50", CELL_INTEGER, "ns"}, PERCENTILE_OF(PAUSED_LENGTH, 50)},
        {{"p90", CELL_INTEGER, "ns"}, PERCENTILE_OF(PAUSED_LENGTH, 90)},
        {{"p99", CELL_INTEGER, "ns"}, PERCENTILE_OF(PAUSED_LENGTH, 99)},
        {{"longest", CELL_INTEGER, "ns"}, LARGEST_OF(PAUSED_LENGTH)},
        {{"reclaimed", CELL_INTEGER, "bytes", LOOK_SPARSE}, SUM_OF(PAUSED_RECLAIMED)},
        {{"share", CELL_REAL, "", LOOK_HIDDEN},
         {CELL_SHARE, .value = PAUSED_TOTAL, .other = PAUSED_RUN}},
        [TIME] = {{"time", CELL_INTEGER, "ns", LOOK_HIDDEN}},
    },
    {
        {.needs_labels = FACT_BIT(PAUSED_IS_PAUSE),
         .rules = {[KIND] = FIXED_TEXT("all"), [NAME] = FIXED_TEXT("all pauses")}},
        PAUSES_BY("collector", PAUSED_COLLECTOR),
        PAUSES_BY("cause", PAUSED_CAUSE),
        PAUSES_BY("phase", PAUSED_PHASE),
        {.lists = true,
         .needs_labels = FACT_BIT(PAUSED_IS_PAUSE),
         .limit = MAX_LONG_PAUSES,
         .order = {{LARGEST_OF(PAUSED_LENGTH)}, {LABEL_OF(PAUSED_TIME), .rises = true}},
         .rules = {[KIND] = FIXED_TEXT("pause"),
                   [NAME] = LABEL_OF(PAUSED_TITLE),
                   [TIME] = LABEL_OF(PAUSED_TIME)}},
    },
    .part_count = 5,
    .whole = SUM_OF(PAUSED_RUN),
    .counted = PAUSED_ROWS,
    .title = "Garbage collection: pauses in a run of {}",
    .figures = {{SUM_OF(PAUSED_RUN), "ns"}},
    .stacks = {{PAUSED_TOTAL, "Where the pauses began"}},
};

static void lay_out(G_GNUC_UNUSED const ViewRequest *request, Layout *layout)
{
    *layout = pauses;
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    Result *result = view_tally(lay_out, request);
    if (result_row_count(result))
        result_add_note(result, "--where 'collection == N' and --by collection apply any other "
                                "metric to the pauses.");
    else if (filter_is_empty(request->query.filter))
        result_add_note(result,
                        "No collection ran in Boehm's collector, HotSpot's or CPython's, and the "
                        "program told of none.");
    return result;
}

const View gc_view = {
    .name = "gc",
    .doc = "pauses for garbage collection by collector, cause and phase; the longest",
    .build = build,
    .lay_out = lay_out,
    .table = &gc_table,
    .remedy = "record it with --gc",
    .summarize = summary_add_rows,
    .panel_title = "GC",
};
