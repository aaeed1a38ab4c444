/* The findings view, which `kymo explain` and the summaries show. */
#include "views/findings/findings.h"

#include "analysis/findings/findings.h"
#include "base/clock.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"
#include "tables/waits.h"
#include "util/failure.h"
#include "util/units.h"
#include "views/core/summary.h"

#define LEAST_SUMMARY_RUN_NS (100 * NS_PER_MS)

/* The closing summary must come at once. */
enum { MOST_SUMMARY_ROWS = 1000000, SUMMARY_FINDINGS_COUNT = 3 };

extern const View advice_view;

static const Cell *cell_named(const Result *result, const char *name)
{
    size_t column = 0;
    while (!g_str_equal(result->columns[column].name, name))
        column++;
    return &result_row(result, 0)[column];
}

static void add_advice(Findings *findings, const Query *query)
{
    ViewRequest request = {{query->recordings, &cpu_metric}};
    g_autoptr(Result) advice = view_is_called_for(&advice_view, &request.query)
                                   ? view_build(&advice_view, &request, NULL)
                                   : NULL;
    if (!advice || !result_row_count(advice))
        return;
    uint64_t cost_ns = (uint64_t)cell_named(advice, "time")->integer / 2;
    if (cost_is_notable(cost_ns, findings->wall_ns))
        findings_add(
            findings,
            (RunFinding){"counts",
                         "make the change that the counts suggest, or build with kymo cc --use",
                         cost_ns, g_strdup(cell_named(advice, "function")->text),
                         g_strdup_printf("%s:%" G_GINT64_FORMAT, cell_named(advice, "file")->text,
                                         cell_named(advice, "line")->integer),
                         g_strdup_printf("in %s, %s", cell_named(advice, "function")->text,
                                         cell_named(advice, "advice")->text),
                         g_strdup("--view advice")});
}

/* Each file is there once, although a merged one holds several recordings. */
static char *command_start(const GPtrArray *recordings)
{
    GString *command = g_string_new("kymo report");
    for (guint i = 0; i < recordings->len; i++) {
        const char *path = ((Recording *)recordings->pdata[i])->path;
        if (i && g_str_equal(path, ((Recording *)recordings->pdata[i - 1])->path))
            continue;
        g_autofree char *word =
            g_regex_match_simple("^[\\w./-]+$", path, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)
                ? g_strdup(path)
                : g_shell_quote(path);
        g_string_append_printf(command, *path == '-' ? " ./%s" : " %s", word);
    }
    return g_string_free(command, false);
}

static Result *build(const ViewRequest *request, GError **error)
{
    static const ResultColumn columns[] = {
        [FINDING_COST] = {"cost", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_FIRM},
        [FINDING_NAME] = {"finding", CELL_TEXT},
        [FINDING_FUNCTION] = {"function", CELL_TEXT},
        [FINDING_EVIDENCE] = {"evidence", CELL_TEXT, .look = LOOK_PROSE},
        [FINDING_PLACE] = {"place", CELL_TEXT, .look = LOOK_HIDDEN},
        [FINDING_REMEDY] = {"remedy", CELL_TEXT, .look = LOOK_HIDDEN},
        [FINDING_COMMAND] = {"command", CELL_TEXT, .look = LOOK_HIDDEN},
    };
    const Query *query = &request->query;
    if (!filter_is_empty(query->filter)) {
        fail_as(error, FAILURE_MISUSE,
                "the findings are of the whole run, so they take no filter and no --by");
        return NULL;
    }
    g_autoptr(Findings) findings = findings_new(query);
    add_advice(findings, query);
    Result *result = result_new(WITH_COUNT(columns));
    result->whole = findings->wall_ns;
    g_autofree char *start = command_start(query->recordings);
    for (guint i = 0; i < findings->list->len; i++) {
        const RunFinding *finding = &g_array_index(findings->list, RunFinding, i);
        g_autofree char *command = g_strjoin(" ", start, finding->options, NULL);
        result_add_row(result, (Cell[]){cell_count(finding->cost_ns), cell_text(finding->name),
                                        cell_text(finding->function), cell_text(finding->evidence),
                                        cell_text(finding->place), cell_text(finding->remedy),
                                        cell_text(command)});
    }
    g_autofree char *subject =
        g_strdup_printf("Findings in a run of %s", format_amount((double)result->whole, "ns").text);
    result->title = view_title_of(query, subject);
    if (!findings->list->len && cost_is_notable(findings->blind_ns, findings->wall_ns))
        result_add_note(result,
                        "Nothing stands out in what is known, but %s of the run is waits whose "
                        "waker is not. 'kymo report --view waits' shows them.",
                        format_share((double)findings->blind_ns / (double)findings->wall_ns).text);
    else if (!findings->list->len)
        result_add_note(result, "Nothing stands out: no one cause costs 3%% of the run.");
    for (guint i = 0; i < findings->hints->len; i++)
        result_add_note(result, "Note: %s.", (char *)findings->hints->pdata[i]);
    return result;
}

static void summarize(const View *view, Summary *summary)
{
    Recording *recording = summary->recording;
    uint64_t row_count = 0;
    for (guint i = 0; i < recording->tables->len; i++)
        row_count += ((const StoredTable *)recording->tables->pdata[i])->row_count;
    if (row_count > MOST_SUMMARY_ROWS)
        summary_add_line(summary, "kymo", "'kymo explain' lists what to do first");
    if (row_count > MOST_SUMMARY_ROWS || recording_recorded_ns(recording) < LEAST_SUMMARY_RUN_NS)
        return;
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, recording);
    g_autoptr(Result) result = view->build(&(ViewRequest){{one}}, NULL);
    for (size_t i = 0; i < MIN(result_row_count(result), SUMMARY_FINDINGS_COUNT); i++)
        summary_add_line(
            summary, "finding", "%s: %s",
            format_amount((double)result_row(result, i)[FINDING_COST].integer, "ns").text,
            result_row(result, i)[FINDING_EVIDENCE].text);
    if (result_row_count(result))
        summary_add_line(summary, "kymo", "'kymo explain' tells what to try");
}

static bool is_called_for(const Query *query)
{
    return filter_is_empty(query->filter) &&
           recording_table(query->recordings->pdata[0], waits_table.name);
}

const View findings_view = {
    .name = "findings",
    .doc = "what costs the run most, as kymo explain tells it",
    .build = build,
    .options = TAKES_STYLE | READS_ALL,
    .is_called_for = is_called_for,
    .summarize = summarize,
    .section = SUMMARY_FINDINGS,
};
