/* The io view: bytes, calls and time by file, and in other groupings. */
#include "tables/io.h"
#include "analysis/io/io_facts.h"
#include "util/units.h"
#include "views/core/summary.h"
#include "views/tally/tally.h"

enum { BY_FILE, BY_OPENING, BY_ERROR, BY_SIZE, BY_SLOWEST };
enum { NOTED_SLOWEST = 3, MAX_SLOWEST = 100 };
enum {
    FILE_NAME,
    TIME,
    READ_BYTES,
    WRITE_BYTES,
    CALLS,
    ERRORS,
    FILE_SYSTEM,
    FD,
    CALL,
    ERROR,
    SITE
};

static const char *const groupings[] = {
    [BY_FILE] = "file", [BY_OPENING] = "opening", [BY_ERROR] = "error",
    [BY_SIZE] = "size", [BY_SLOWEST] = "slowest", NULL};

/* A failed open finds no file system, and a socket gets its name when it connects. */
static const Layout by_call = {
    &io_facts,
    {
        [FILE_NAME] = {{"file", CELL_TEXT}, LABEL_OF(CALLED_FILE)},
        [TIME] = {{"time", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_BAR}, SUM_OF(CALLED_TIME)},
        [READ_BYTES] = {{"read_bytes", CELL_INTEGER, "bytes"}, SUM_OF(CALLED_READ_BYTES)},
        [WRITE_BYTES] = {{"write_bytes", CELL_INTEGER, "bytes"}, SUM_OF(CALLED_WRITE_BYTES)},
        [CALLS] = {{"calls", CELL_INTEGER, ""}, SUM_OF(CALLED_COUNT)},
        [ERRORS] = {{"errors", CELL_INTEGER, ""}, SUM_OF(CALLED_ERRORS)},
        [FILE_SYSTEM] = {{"file_system", CELL_TEXT, .look = LOOK_MINOR},
                         HEAVIEST_OF(CALLED_FILE_SYSTEM, CALLED_ROWS)},
        [FD] = {{"fd", CELL_INTEGER}, {CELL_EARLIEST, CALLED_FD}},
        [CALL] = {{"call", CELL_TEXT}, {CELL_EARLIEST, CALLED_CALL}},
        [ERROR] = {{"error", CELL_TEXT, .look = LOOK_HIDDEN}, {CELL_EARLIEST, CALLED_ERROR}},
        [SITE] = {{"site", CELL_TEXT, .look = LOOK_MINOR},
                  {CELL_EARLIEST, CALLED_SITE},
                  .metric = "io_time"},
    },
    {{.order = {{SUM_OF(CALLED_TIME)}, {SUM_OF(CALLED_READ_BYTES)}, {LABEL_OF(CALLED_FILE)}}}},
    .part_count = 1,
    .whole = SUM_OF(CALLED_TIME),
    .title = "I/O: {} read and {} written in {} calls ({} failed), taking {}",
    .figures = {{SUM_OF(CALLED_READ_BYTES), "bytes"},
                {SUM_OF(CALLED_WRITE_BYTES), "bytes"},
                {SUM_OF(CALLED_COUNT), ""},
                {SUM_OF(CALLED_ERRORS), ""},
                {SUM_OF(CALLED_TIME), "ns"}},
    .stacks = {{CALLED_TIME, "Calls"}},
};

static void lay_out_sizes(Layout *layout)
{
    static const LayoutColumn columns[MAX_LAYOUT_COLUMNS] = {
        {{"up_to", CELL_INTEGER, "bytes"}, LABEL_OF(CALLED_UP_TO)},
        {{"calls", CELL_INTEGER, "", LOOK_SHARE | LOOK_BAR}, SUM_OF(CALLED_COUNT)},
        {{"read_bytes", CELL_INTEGER, "bytes"}, SUM_OF(CALLED_READ_BYTES)},
        {{"write_bytes", CELL_INTEGER, "bytes"}, SUM_OF(CALLED_WRITE_BYTES)},
        {{"time", CELL_INTEGER, "ns"}, SUM_OF(CALLED_TIME)},
    };
    memcpy(layout->columns, columns, sizeof columns);
    layout->parts[0] = (LayoutPart){.keys = FACT_BIT(CALLED_UP_TO),
                                    .needs_labels = FACT_BIT(CALLED_UP_TO),
                                    .order = {{LABEL_OF(CALLED_UP_TO), .rises = true}}};
    layout->whole = (CellRule)SUM_OF(CALLED_TRANSFERS);
}

static void lay_out_by(size_t grouping, Layout *layout)
{
    *layout = by_call;
    LayoutPart *part = layout->parts;
    LayoutColumn *columns = layout->columns;
    if (grouping != BY_FILE)
        columns[ERRORS].column.look = columns[FILE_SYSTEM].column.look = LOOK_HIDDEN;
    switch (grouping) {
    case BY_FILE:
        part->keys = FACT_BIT(CALLED_FILE);
        memset(columns + FD, 0, (SITE + 1 - FD) * sizeof *columns);
        break;
    case BY_OPENING:
        part->keys = part->needs_labels = FACT_BIT(CALLED_OPENING);
        columns[FILE_NAME].rule.kind = part->order[2].rule.kind = CELL_LATEST;
        break;
    case BY_ERROR:
        part->keys = FACT_BIT(CALLED_FILE) | FACT_BIT(CALLED_CALL) | FACT_BIT(CALLED_ERROR);
        part->needs_labels = FACT_BIT(CALLED_HAS_FAILED);
        columns[READ_BYTES].column.look = columns[WRITE_BYTES].column.look = LOOK_HIDDEN;
        columns[FD].column.look = LOOK_HIDDEN;
        columns[CALL].rule.kind = CELL_LABEL;
        columns[ERROR] = (LayoutColumn){{"error", CELL_TEXT}, LABEL_OF(CALLED_ERROR)};
        break;
    case BY_SLOWEST:
        part->lists = true;
        part->limit = MAX_SLOWEST;
        part->needs_values = FACT_BIT(CALLED_COUNT);
        columns[CALLS].column.look = LOOK_HIDDEN;
        columns[FILE_SYSTEM].rule.kind = CELL_LABEL;
        break;
    default:
        lay_out_sizes(layout);
    }
}

static void lay_out(const ViewRequest *request, Layout *layout)
{
    lay_out_by(view_grouping(request, groupings), layout);
}

static void warn_of_untraced_bytes(Recording *recording)
{
    IoCoverage coverage = io_coverage_of(recording);
    if (coverage.has_gap)
        recording_warn(
            recording,
            "the kernel counted %s read and written, but only %s went through calls that "
            "kymo can trace; the 'resources' view has the totals by process",
            format_amount((double)coverage.counted_bytes, "bytes").text,
            format_amount((double)coverage.traced_bytes, "bytes").text);
}

static void add_overview(Result *result, const Result *sizes, const Result *slowest)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < result_row_count(sizes); i++) {
        const Cell *size = result_row(sizes, i);
        if (size[1].integer)
            g_string_append_printf(list, "%s%s up to %s", list->len ? "; " : "",
                                   format_amount((double)size[1].integer, "").text,
                                   format_amount((double)size[0].integer, "bytes").text);
    }
    if (list->len)
        result_add_note(result, "Transfers by size: %s.", list->str);
    for (size_t i = 0; i < MIN(result_row_count(slowest), NOTED_SLOWEST); i++) {
        const Cell *call = result_row(slowest, i);
        result_add_note(result, "Slow call: %s to %s %s, in %s.",
                        format_amount((double)call[TIME].integer, "ns").text, call[CALL].text,
                        call[FILE_NAME].text, call[SITE].text);
    }
    result_add_note(result, "For more, add --by opening, size, slowest or error.");
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    for (guint i = 0; i < request->query.recordings->len; i++)
        warn_of_untraced_bytes(request->query.recordings->pdata[i]);
    if (view_grouping(request, groupings) != BY_FILE)
        return view_tally(lay_out, request);
    Layout layouts[3];
    lay_out_by(BY_FILE, &layouts[0]);
    lay_out_by(BY_SIZE, &layouts[1]);
    lay_out_by(BY_SLOWEST, &layouts[2]);
    g_autoptr(Tally) tally = tally_new(&request->query, WITH_COUNT(layouts), 0);
    Result *result = tally_result(tally, &layouts[0]);
    g_autoptr(Result) sizes = tally_result(tally, &layouts[1]);
    g_autoptr(Result) slowest = tally_result(tally, &layouts[2]);
    add_overview(result, sizes, slowest);
    return result;
}

const View io_view = {
    .name = "io",
    .doc = "bytes, calls and time by file; also --by opening, size, slowest or error",
    .build = build,
    .lay_out = lay_out,
    .table = &io_calls_table,
    .remedy = "record it with --io",
    .groupings = groupings,
    .summarize = summary_add_rows,
    .panel_title = "I/O",
};
