/* The resources view: what each process used in all, or in each interval. */
#include "analysis/resources/resource_facts.h"
#include "util/units.h"
#include "views/core/view.h"
#include "views/tally/tally.h"

enum { BY_PROCESS, BY_INTERVAL };
static const char *const groupings[] = {"process", "interval", NULL};

static void lay_out(const ViewRequest *request, Layout *layout)
{
    bool is_by_interval = view_grouping(request, groupings) == BY_INTERVAL;
    *layout = (Layout){
        &resource_facts,
        {
            {{"time", CELL_INTEGER, "ns", is_by_interval ? 0 : LOOK_HIDDEN},
             LARGEST_OF(RESOURCE_TIME)},
            {{"pid", CELL_INTEGER}, LABEL_OF(USED_PID)},
        },
        {{.keys = FACT_BIT(USED_OWNER), .order = {{SUM_OF(USED_CPU)}, {LABEL_OF(USED_PID)}}}},
        .part_count = 1,
    };
    if (is_by_interval)
        layout->parts[0] = (LayoutPart){.lists = true,
                                        .order = {{LARGEST_OF(RESOURCE_TIME), .rises = true},
                                                  {SUM_OF(USED_CPU)},
                                                  {LABEL_OF(USED_PID)}}};
    uint64_t shown = COLUMN_BIT(RESOURCE_USER) | COLUMN_BIT(RESOURCE_SYSTEM) |
                     COLUMN_BIT(RESOURCE_MINOR_FAULTS) | COLUMN_BIT(RESOURCE_READ_BYTES) |
                     COLUMN_BIT(RESOURCE_WRITE_BYTES) | COLUMN_BIT(RESOURCE_THREADS) |
                     COLUMN_BIT(is_by_interval ? RESOURCE_RESIDENT : RESOURCE_PEAK_RESIDENT);
    LayoutColumn *next = layout->columns + layout_column_count(layout);
    for (int i = RESOURCE_ELAPSED; i < RESOURCE_COLUMN_COUNT; i++) {
        const Column *stored = &resources_table.columns[i];
        *next++ = (LayoutColumn){
            {stored->name, CELL_INTEGER, stored->unit, shown & COLUMN_BIT(i) ? 0 : LOOK_HIDDEN},
            {i < RESOURCE_RESIDENT ? CELL_SUM : CELL_LARGEST, .value = i}};
    }
    const LayoutColumn last[] = {
        {{"process", CELL_TEXT}, LABEL_OF(USED_PROCESS)},
        {{"command", CELL_TEXT, .look = LOOK_HIDDEN}, LABEL_OF(USED_COMMAND)},
        {{"exact", CELL_BOOL, .look = LOOK_HIDDEN}, {CELL_IS_ZERO, .value = USED_GONE}},
        {{"cpu", CELL_INTEGER, "ns", LOOK_HIDDEN}, SUM_OF(USED_CPU)},
    };
    memcpy(next, last, sizeof last);
}

static void note_totals(Result *result, const Tally *tally)
{
    Amount amounts[RESOURCE_COLUMN_COUNT];
    for (int i = RESOURCE_USER; i < RESOURCE_RESIDENT; i++)
        amounts[i] = format_amount((double)tally_sum(tally, i), resources_table.columns[i].unit);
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

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    Layout layout;
    lay_out(request, &layout);
    g_autoptr(Tally) tally = tally_new(&request->query, &layout, 1, 0);
    Result *result = tally_result(tally, &layout);
    note_totals(result, tally);
    if (tally_sum(tally, USED_GONE))
        result_add_note(result, "Some processes were gone before their last figures could be "
                                "read; the rest of those is in " NAME_UNSAMPLED ".");
    return result;
}

const View resources_view = {
    .name = "resources",
    .doc = "CPU time, memory, faults and I/O of each process, or --by interval",
    .build = build,
    .lay_out = lay_out,
    .table = &resources_table,
    .remedy = "record it again",
    .groupings = groupings,
};
