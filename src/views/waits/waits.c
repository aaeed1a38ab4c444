/* The waits view: the sites at which threads waited, with idle workers last. */
#include "analysis/waits/wait_sites.h"
#include "views/core/summary.h"

enum { LONGEST, TOTAL, THREADS, CAUSE, WHERE, FUNCTION, CALL, COUNT, IDLE, RANK };

static void add_row(Result *result, const WaitSiteSum *site)
{
    const char *state = column_state_name(&waits_table.columns[WAIT_STATE], site->state);
    g_autofree char *cause = g_strconcat(state, site->is_idle ? " (idle)" : "", NULL);
    result_add_row(result, (Cell[]){
                               [LONGEST] = cell_count(site->longest_ns),
                               [TOTAL] = cell_count(site->total_ns),
                               [THREADS] = cell_count(site->threads),
                               [CAUSE] = cell_text(cause),
                               [WHERE] = cell_text(site->where),
                               [FUNCTION] = cell_text(site->function),
                               [CALL] = cell_text(site->call),
                               [COUNT] = cell_count(site->count),
                               [IDLE] = cell_count(site->is_idle),
                               [RANK] = cell_count(site->rank_ns),
                           });
    result->whole += site->total_ns;
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        [LONGEST] = {"longest", CELL_INTEGER, "ns"},
        [TOTAL] = {"total", CELL_INTEGER, "ns"},
        [THREADS] = {"threads", CELL_INTEGER, ""},
        [CAUSE] = {"cause", CELL_TEXT},
        [WHERE] = {"where", CELL_TEXT},
        [FUNCTION] = {"function", CELL_TEXT, .look = LOOK_HIDDEN},
        [CALL] = {"call", CELL_TEXT, .look = LOOK_HIDDEN},
        [COUNT] = {"count", CELL_INTEGER, "", LOOK_HIDDEN},
        [IDLE] = {"idle", CELL_BOOL, .look = LOOK_HIDDEN},
        [RANK] = {"rank", CELL_INTEGER, "ns", LOOK_HIDDEN},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GArray) sites = wait_sites_find(&request->query);
    for (guint i = 0; i < sites->len; i++)
        add_row(result, &g_array_index(sites, WaitSiteSum, i));
    static const size_t order[] = {RANK, WHERE};
    result_sort(result, WITH_COUNT(order));
    return result;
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
    .metric = "wait",
    .summarize = summarize,
    .section = SUMMARY_LEAD,
    .breakdown = {{{BY_LABEL, "cause"}, {BY_FUNCTION, "function"}}},
};
