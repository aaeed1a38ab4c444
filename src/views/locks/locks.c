/* The locks view: for each lock, how long threads waited for it, where, and for whom. */
#include "tables/locks.h"
#include "analysis/locks/lock_facts.h"
#include "views/core/summary.h"
#include "views/tally/tally.h"

enum { MAX_DEADLOCKS = 32 };

/* A wait for an event is a share of those waits, so that idle workers do not hide contention. */
static const Layout by_lock = {
    &lock_facts,
    {
        {{"lock", CELL_TEXT}, LABEL_OF(LOCKED_NAME)},
        {{"kind", CELL_TEXT, .look = LOOK_MINOR}, LABEL_OF(LOCKED_KIND)},
        {{"wait", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_BAR | LOOK_SPARSE}, SUM_OF(LOCKED_WAIT)},
        {{"count", CELL_INTEGER, "", LOOK_SPARSE}, SUM_OF(LOCKED_COUNT)},
        {{"longest", CELL_INTEGER, "ns", LOOK_HIDDEN}, LARGEST_OF(LOCKED_LENGTH)},
        {{"cond_wait", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_SPARSE | LOOK_FIRM},
         SUM_OF(LOCKED_COND_WAIT),
         true},
        {{"waiter", CELL_TEXT, .look = LOOK_MINOR},
         HEAVIEST_OF(LOCKED_WAITER, LOCKED_EITHER_WAIT),
         .metric = "wait"},
        {{"holder", CELL_TEXT, .look = LOOK_MINOR},
         HEAVIEST_OF(LOCKED_HOLDER, LOCKED_BLAME),
         .metric = "lock_blame"},
    },
    {{.keys = FACT_BIT(LOCKED_NAME) | FACT_BIT(LOCKED_KIND),
      .order = {{SUM_OF(LOCKED_WAIT)}, {SUM_OF(LOCKED_COND_WAIT)}, {LABEL_OF(LOCKED_NAME)}}}},
    .part_count = 1,
    .whole = SUM_OF(LOCKED_WAIT),
    .title = "Locks: {} waiting for holders, {} waiting for events",
    .figures = {{SUM_OF(LOCKED_WAIT), "ns"}, {SUM_OF(LOCKED_COND_WAIT), "ns"}},
    .stacks = {{LOCKED_EITHER_WAIT, "Waiters"}, {LOCKED_BLAME, "Holders"}},
};

static const Layout deadlocks = {
    &lock_facts,
    {
        {{"waiter", CELL_TEXT}, LABEL_OF(LOCKED_WAITER)},
        {{"lock", CELL_TEXT}, LABEL_OF(LOCKED_NAME)},
        {{"holder", CELL_TEXT}, LABEL_OF(LOCKED_STUCK_HOLDER)},
    },
    {{.lists = true, .needs_labels = FACT_BIT(LOCKED_STUCK_HOLDER), .limit = MAX_DEADLOCKS}},
    .part_count = 1,
};

static void lay_out(G_GNUC_UNUSED const ViewRequest *request, Layout *layout)
{
    *layout = by_lock;
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    const Layout layouts[] = {by_lock, deadlocks};
    g_autoptr(Tally) tally = tally_new(&request->query, WITH_COUNT(layouts), 0);
    Result *result = tally_result(tally, &layouts[0]);
    g_autoptr(Result) stuck = tally_result(tally, &layouts[1]);
    for (size_t i = 0; i < result_row_count(stuck); i++) {
        const Cell *wait = result_row(stuck, i);
        result_add_note(result, "Deadlock: %s waits for %s, whose holder waits in %s.",
                        wait[0].text, wait[1].text, wait[2].text);
    }
    result_add_note(result,
                    "A lock that is not a global is named by where it was first used. "
                    "--metric lock_wait and lock_blame give the stacks of waiters and holders.");
    return result;
}

const View locks_view = {
    .name = "locks",
    .doc = "the waits on each lock, with its heaviest waiter and holder",
    .build = build,
    .lay_out = lay_out,
    .table = &lock_waits_table,
    .remedy = "record it with --locks",
    .summarize = summary_add_rows,
};
