/* The waits view: the sites at which threads waited, with idle workers last. */
#include "analysis/waits/wait_facts.h"
#include "views/core/summary.h"
#include "views/tally/tally.h"

/* How much a site matters: the longest thread's time, so that a pool counts as one thread, and far less
 * if it is idle. */
#define RANK                                                            \
    {                                                                   \
        CELL_THREAD_SUM, .value = WAITED_TIME, .other = WAITED_DISCOUNT \
    }

static void lay_out(G_GNUC_UNUSED const ViewRequest *request, Layout *layout)
{
    static const Layout by_site = {
        &wait_facts,
        {
            {{"longest", CELL_INTEGER, "ns"}, {CELL_THREAD_SUM, .value = WAITED_TIME, .other = -1}},
            {{"total", CELL_INTEGER, "ns"}, SUM_OF(WAITED_TIME)},
            {{"threads", CELL_INTEGER, ""}, {CELL_THREADS}},
            {{"cause", CELL_TEXT}, LABEL_OF(WAITED_CAUSE)},
            {{"where", CELL_TEXT}, LABEL_OF(WAITED_WHERE), .metric = "wait"},
            {{"waker", CELL_TEXT, .look = LOOK_MINOR}, HEAVIEST_OF(WAITED_WAKER, WAITED_TIME)},
            {{"function", CELL_TEXT, .look = LOOK_HIDDEN}, LABEL_OF(WAITED_FUNCTION)},
            {{"call", CELL_TEXT, .look = LOOK_HIDDEN}, LABEL_OF(WAITED_CALL)},
            {{"count", CELL_INTEGER, "", LOOK_HIDDEN}, SUM_OF(WAITED_COUNT)},
            {{"idle", CELL_BOOL, .look = LOOK_HIDDEN}, LABEL_OF(WAITED_IS_IDLE)},
            {{"rank", CELL_INTEGER, "ns", LOOK_HIDDEN}, RANK},
        },
        {{.keys = FACT_BIT(WAITED_CAUSE) | FACT_BIT(WAITED_WHERE),
          .order = {{RANK}, {LABEL_OF(WAITED_WHERE)}}}},
        .part_count = 1,
        .whole = SUM_OF(WAITED_TIME),
        .stacks = {{WAITED_TIME, "Waits"}},
    };
    *layout = by_site;
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    return view_tally(lay_out, request);
}

static void summarize(const View *view, Summary *summary)
{
    if (!summary->load.mostly_waited)
        return;
    summary_add_line(summary, "kymo",
                     "it mostly waited; --view waits, --view states and --metric wait tell more");
    summary_add_rows(view, summary);
}

const View waits_view = {
    .name = "waits",
    .doc = "where threads waited and for what, with idle workers last",
    .build = build,
    .lay_out = lay_out,
    .metric = "wait",
    .summarize = summarize,
    .section = SUMMARY_LEAD,
};
