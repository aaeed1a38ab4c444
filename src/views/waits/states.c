/* The states view: how each thread's life divides into running, runnable and blocked. */
#include "analysis/waits/state_facts.h"
#include "views/core/view.h"
#include "views/tally/tally.h"

enum { TID_COLUMN = 1 };

static const Layout by_thread = {
    &state_facts,
    {
        {{"pid", CELL_INTEGER, .look = LOOK_HIDDEN}, LABEL_OF(DOING_PID)},
        [TID_COLUMN] = {{"tid", CELL_INTEGER}, LABEL_OF(DOING_TID)},
        {{"wall", CELL_INTEGER, "ns"}, SUM_OF(DOING_WALL)},
        {{"running", CELL_INTEGER, "ns"}, SUM_OF(DOING_RUNNING)},
        {{"runnable", CELL_INTEGER, "ns"}, SUM_OF(DOING_FIRST_STATE + WAIT_RUNNABLE)},
        {{"blocked", CELL_INTEGER, "ns"}, SUM_OF(DOING_BLOCKED)},
        {{"thread", CELL_TEXT}, LABEL_OF(DOING_THREAD)},
        {{"blocked_on", CELL_TEXT, .look = LOOK_MINOR}, {CELL_SHARES, DOING_CAUSE, DOING_BLOCKED}},
        {{"process", CELL_TEXT, .look = LOOK_HIDDEN}, LABEL_OF(DOING_PROCESS)},
        {{"lifetime", CELL_INTEGER, "ns", LOOK_HIDDEN}, LABEL_OF(DOING_LIFETIME)},
    },
    {{.keys = FACT_BIT(DOING_OWNER),
      .order = {{SUM_OF(DOING_WALL)}, {LABEL_OF(DOING_THREAD)}, {LABEL_OF(DOING_TID)}}}},
    .part_count = 1,
    .whole = SUM_OF(DOING_WALL),
};

/* Every other state has a hidden column of its own. */
static void lay_out(G_GNUC_UNUSED const ViewRequest *request, Layout *layout)
{
    *layout = by_thread;
    LayoutColumn *next = layout->columns + layout_column_count(layout);
    for (int state = 0; state < WAIT_STATE_COUNT; state++) {
        const char *name = column_state_name(&waits_table.columns[WAIT_STATE], (uint64_t)state);
        if (state != WAIT_RUNNABLE)
            *next++ = (LayoutColumn){{name, CELL_INTEGER, "ns", LOOK_HIDDEN},
                                     SUM_OF(DOING_FIRST_STATE + state)};
    }
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    Result *result = view_tally(lay_out, request);
    bool has_ownerless = false;
    for (size_t i = 0; i < result_row_count(result); i++)
        has_ownerless |= !result_row(result, i)[TID_COLUMN].integer;
    if (has_ownerless)
        result_add_note(result,
                        NAME_NO_THREAD " is CPU time that the kernel counted and no thread "
                                       "was seen to use, such as that of ending a process.");
    if (filter_has_range(request->query.filter))
        result_add_note(result, "Samples and brief waits are placed in time only roughly, so a "
                                "busy thread's parts may not add up to the range exactly.");
    return result;
}

const View states_view = {
    .name = "states",
    .doc = "each thread's time running, runnable and blocked",
    .build = build,
    .lay_out = lay_out,
    .metric = "wall",
};
