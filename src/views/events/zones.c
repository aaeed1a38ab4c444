/* The zones view, with the percentiles of each zone's durations, and the marks view. */
#include "analysis/events/zone_sums.h"
#include "query/scan/owners.h"
#include "tables/events.h"
#include "views/events/events.h"

enum { COUNT, TOTAL, SELF, MIN_DURATION, P50, P90, P99, MAX_DURATION, NAME };

static Result *build_zones(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        [COUNT] = {"count", CELL_INTEGER, ""},
        [TOTAL] = {"total", CELL_INTEGER, "ns"},
        [SELF] = {"self", CELL_INTEGER, "ns"},
        [MIN_DURATION] = {"min", CELL_INTEGER, "ns", LOOK_HIDDEN},
        [P50] = {"p50", CELL_INTEGER, "ns"},
        [P90] = {"p90", CELL_INTEGER, "ns"},
        [P99] = {"p99", CELL_INTEGER, "ns"},
        [MAX_DURATION] = {"max", CELL_INTEGER, "ns"},
        [NAME] = {"zone", CELL_TEXT},
    };
    Result *result = result_new(WITH_COUNT(columns));
    g_autoptr(GArray) sums = zone_sums_find(&request->query);
    uint64_t unfinished = 0;
    for (guint i = 0; i < sums->len; i++) {
        const ZoneSum *sum = &g_array_index(sums, ZoneSum, i);
        const Percentiles *durations = &sum->durations;
        result_add_row(result,
                       (Cell[]){cell_count(sum->count), cell_count(sum->total_ns),
                                cell_count(sum->self_ns), cell_count(durations->min_ns),
                                cell_count(durations->p50_ns), cell_count(durations->p90_ns),
                                cell_count(durations->p99_ns), cell_count(durations->max_ns),
                                cell_text(sum->name)});
        result->whole += sum->self_ns;
        unfinished += sum->unfinished;
    }
    result_sort(result, (size_t[]){TOTAL, NAME}, 2);
    if (unfinished)
        result_add_note(result,
                        "Zones that never ended (%" G_GUINT64_FORMAT
                        ") are counted up to the end of their thread.",
                        unfinished);
    return result;
}

static Result *build_marks(const ViewRequest *request, GError **error)
{
    (void)error;
    static const ResultColumn columns[] = {
        {"time", CELL_INTEGER, "ns", LOOK_EXACT | LOOK_KEY},
        {"since_last", CELL_INTEGER, "ns"},
        {"tid", CELL_INTEGER},
        {"thread", CELL_TEXT, .look = LOOK_MINOR},
        {"mark", CELL_TEXT},
    };
    Result *result = result_new(WITH_COUNT(columns));
    for (guint i = 0; i < request->query.recordings->len; i++) {
        Recording *recording = request->query.recordings->pdata[i];
        g_autoptr(Scan) scan = query_scan(&request->query, recording, &marks_table, ALL_COLUMNS);
        uint64_t last_time = 0;
        for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
            const Owner *thread = recording_thread(recording, row[EVENT_THREAD_COLUMN]);
            uint64_t time = row[EVENT_TIME_COLUMN] - recording_start(recording);
            result_add_row(result,
                           (Cell[]){cell_count(time), cell_count(time - last_time),
                                    cell_count(thread->system_id), cell_text(thread->name),
                                    cell_text(recording_string(recording, row[MARK_NAME]))});
            last_time = time;
        }
    }
    return result;
}

const View zones_view = {
    .name = "zones",
    .doc = "the count, total, own time and percentiles of each of the program's zones",
    .build = build_zones,
    .table = &zones_table,
    .remedy = EVENTS_REMEDY,
};

const View marks_view = {
    .name = "marks",
    .doc = "the moments that the program named",
    .build = build_marks,
    .table = &marks_table,
    .remedy = EVENTS_REMEDY,
};
