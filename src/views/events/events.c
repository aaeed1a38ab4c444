/* The views of what a program tells through kymo.h: its events, its zones and its marks. */
#include "tables/events.h"
#include "analysis/events/event_facts.h"
#include "analysis/events/zone_facts.h"
#include "query/scan/run_facts.h"
#include "views/core/summary.h"
#include "views/tally/tally.h"

#define REMEDY "use kymo.h in the program, and link it with libkymo"

#define TIME_COLUMN                                                                 \
    {                                                                               \
        {"time", CELL_INTEGER, "ns", LOOK_EXACT | LOOK_KEY}, LABEL_OF(EMITTED_TIME) \
    }
#define BY_TIME                                       \
    {                                                 \
        {LABEL_OF(EMITTED_RECORDING), .rises = true}, \
        {                                             \
            LABEL_OF(EMITTED_TIME), .rises = true     \
        }                                             \
    }

static void lay_out_events(G_GNUC_UNUSED const ViewRequest *request, Layout *layout)
{
    static const Layout events = {
        &event_facts,
        {
            TIME_COLUMN,
            {{"pid", CELL_INTEGER, .look = LOOK_HIDDEN}, LABEL_OF(EMITTED_PID)},
            {{"tid", CELL_INTEGER}, LABEL_OF(EMITTED_TID)},
            {{"thread", CELL_TEXT, .look = LOOK_MINOR}, LABEL_OF(EMITTED_THREAD)},
            {{"event", CELL_TEXT}, LABEL_OF(EMITTED_NAME)},
            {{"fields", CELL_TEXT}, LABEL_OF(EMITTED_FIELDS)},
        },
        {{.lists = true, .is_in_order = true, .order = BY_TIME}},
        .part_count = 1,
    };
    *layout = events;
}

static Result *build_events(const ViewRequest *request, GError **error)
{
    (void)error;
    Result *result = view_tally(lay_out_events, request);
    result->title = view_title_of(&request->query, "The program's events");
    if (!request->max_rows || result_row_count(result) <= request->max_rows)
        return result;
    g_array_set_size(result->cells, (guint)(request->max_rows * result->column_count));
    result_add_note(result,
                    "Showing the first %zu events; --limit 0 shows all, and --time, --where "
                    "and --metric EVENT choose among them.",
                    request->max_rows);
    return result;
}

static void lay_out_marks(G_GNUC_UNUSED const ViewRequest *request, Layout *layout)
{
    static const Layout marks = {
        &mark_facts,
        {
            TIME_COLUMN,
            {{"since_last", CELL_INTEGER, "ns"}, {CELL_SINCE_LAST, EMITTED_TIME}},
            {{"tid", CELL_INTEGER}, LABEL_OF(EMITTED_TID)},
            {{"thread", CELL_TEXT, .look = LOOK_MINOR}, LABEL_OF(EMITTED_THREAD)},
            {{"mark", CELL_TEXT}, LABEL_OF(EMITTED_NAME)},
        },
        {{.lists = true, .order = BY_TIME}},
        .part_count = 1,
    };
    *layout = marks;
}

static Result *build_marks(const ViewRequest *request, GError **error)
{
    (void)error;
    return view_tally(lay_out_marks, request);
}

static const Layout zones = {
    &zone_facts,
    {
        {{"count", CELL_INTEGER, ""}, SUM_OF(ZONED_COUNT)},
        {{"total", CELL_INTEGER, "ns"}, SUM_OF(ZONED_TOTAL)},
        {{"self", CELL_INTEGER, "ns"}, SUM_OF(ZONED_SELF)},
        {{"min", CELL_INTEGER, "ns", LOOK_HIDDEN}, PERCENTILE_OF(ZONED_LENGTH, 0)},
        {{"p50", CELL_INTEGER, "ns"}, PERCENTILE_OF(ZONED_LENGTH, 50)},
        {{"p90", CELL_INTEGER, "ns"}, PERCENTILE_OF(ZONED_LENGTH, 90)},
        {{"p99", CELL_INTEGER, "ns"}, PERCENTILE_OF(ZONED_LENGTH, 99)},
        {{"max", CELL_INTEGER, "ns"}, LARGEST_OF(ZONED_LENGTH)},
        {{"zone", CELL_TEXT}, LABEL_OF(ZONED_NAME)},
    },
    {{.keys = FACT_BIT(ZONED_NAME), .order = {{SUM_OF(ZONED_TOTAL)}, {LABEL_OF(ZONED_NAME)}}}},
    .part_count = 1,
    .whole = SUM_OF(ZONED_SELF),
    .counted = ZONED_COUNT,
};

static void lay_out_zones(G_GNUC_UNUSED const ViewRequest *request, Layout *layout)
{
    *layout = zones;
}

static Result *build_zones(const ViewRequest *request, GError **error)
{
    (void)error;
    g_autoptr(Tally) tally = tally_new(&request->query, &zones, 1, 0);
    Result *result = tally_result(tally, &zones);
    if (tally_sum(tally, ZONED_UNFINISHED))
        result_add_note(result,
                        "Zones that never ended (%" G_GUINT64_FORMAT
                        ") are counted up to the end of their thread.",
                        tally_sum(tally, ZONED_UNFINISHED));
    return result;
}

static void summarize_zones(const View *view, Summary *summary)
{
    if (!recording_setting(summary->recording, "trace"))
        return;
    summary_add_line(summary, "kymo",
                     "--view zones has every traced function, and --view tail --zone NAME explains "
                     "its slow calls");
    summary_add_rows(view, summary);
}

const View events_view = {
    .name = "events",
    .doc = "the program's own events, in order of time",
    .build = build_events,
    .lay_out = lay_out_events,
    .table = &marks_table,
    .remedy = REMEDY,
    .options = TAKES_TABLE,
};

const View zones_view = {
    .name = "zones",
    .doc = "the count, total, own time and percentiles of each zone or traced function",
    .build = build_zones,
    .lay_out = lay_out_zones,
    .table = &zones_table,
    .remedy = "record it with --trace FUNCTION, or " REMEDY,
    .summarize = summarize_zones,
    .section = SUMMARY_OTHER,
};

const View marks_view = {
    .name = "marks",
    .doc = "the moments that the program named",
    .build = build_marks,
    .lay_out = lay_out_marks,
    .table = &marks_table,
    .remedy = REMEDY,
};
