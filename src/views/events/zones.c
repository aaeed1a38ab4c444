/* The zones view, with the spread of each zone's durations, and the marks view. */
#include "base/search.h"
#include "query/scan/owners.h"
#include "tables/events.h"
#include "views/events/events.h"

enum { COUNT, TOTAL, SELF, MIN_DURATION, P50, P90, P99, MAX_DURATION, NAME };

typedef struct ZoneSum {
    GArray *durations;
    uint64_t total_ns;
    uint64_t self_ns;
} ZoneSum;

static void free_sum(void *pointer)
{
    ZoneSum *sum = pointer;
    g_array_unref(sum->durations);
    g_free(sum);
}

/* Returns how many of them were unfinished. */
static uint64_t add_zones(GHashTable *sums, const Query *query, Recording *recording)
{
    uint64_t unfinished = 0;
    g_autoptr(Scan) scan = query_scan(query, recording, &zones_table, ALL_COLUMNS);
    for (uint64_t row[MAX_COLUMNS]; scan_next_row(scan, row);) {
        const char *name = recording_string(recording, row[ZONE_NAME]);
        ZoneSum *sum = g_hash_table_lookup(sums, name);
        if (!sum) {
            sum = g_new0(ZoneSum, 1);
            sum->durations = g_array_new(false, false, sizeof(uint64_t));
            g_hash_table_insert(sums, (void *)name, sum);
        }
        g_array_append_val(sum->durations, row[ZONE_DURATION]);
        sum->total_ns += row[ZONE_DURATION];
        sum->self_ns += row[ZONE_SELF];
        unfinished += row[ZONE_UNFINISHED];
    }
    return unfinished;
}

Result *build_zones_view(const ViewRequest *request, GError **error)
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
    g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_sum);
    uint64_t unfinished = 0;
    for (guint i = 0; i < request->query.recordings->len; i++)
        unfinished += add_zones(sums, &request->query, request->query.recordings->pdata[i]);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sums);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);) {
        const ZoneSum *sum = value;
        GArray *all = sum->durations;
        g_array_sort(all, compare_leading_key);
        result->whole += sum->self_ns;
        result_add_row(result, (Cell[]){cell_count(all->len), cell_count(sum->total_ns),
                                        cell_count(sum->self_ns), cell_percentile(all, 0),
                                        cell_percentile(all, 50), cell_percentile(all, 90),
                                        cell_percentile(all, 99), cell_percentile(all, 100),
                                        cell_text(name)});
    }
    result_sort(result, (size_t[]){TOTAL, NAME}, 2);
    if (unfinished)
        result_add_note(result,
                        "Zones that never ended (%" G_GUINT64_FORMAT
                        ") are counted up to the end of their thread.",
                        unfinished);
    return result;
}

Result *build_marks_view(const ViewRequest *request, GError **error)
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
