/* The timeline view: a metric in equal intervals, with its running total and heaviest function. */
#include "query/frames/function_set.h"
#include "util/failure.h"
#include "util/id_map.h"
#include "views/core/units.h"
#include "views/core/view.h"

enum { USUAL_INTERVALS = 40, MAX_INTERVALS = 1000000 };

typedef struct Interval {
    uint64_t weight;
    uint64_t top_weight;
    uint32_t top_function;
} Interval;

typedef struct Timeline {
    const Query *query;
    Recording *recording;
    uint64_t start_ns; /* of the first interval, since the start of a recording */
    uint64_t interval_ns;
    size_t count;
    Interval *intervals;
    FunctionSet *functions;
    IdMap positions; /* in `sums`, from 1, by interval and function */
    GArray *sums;
} Timeline;

static void charge(Timeline *timeline, size_t index, uint32_t function, uint64_t weight)
{
    uint32_t *position = id_map_slot(&timeline->positions, index, function);
    if (!*position)
        *position = g_array_set_size(timeline->sums, timeline->sums->len + 1)->len;
    uint64_t sum = g_array_index(timeline->sums, uint64_t, *position - 1) += weight;
    Interval *interval = &timeline->intervals[index];
    interval->weight += weight;
    if (sum > interval->top_weight)
        *interval = (Interval){interval->weight, sum, function};
}

/* A span is shared among the intervals that it covers. The last interval takes all that is later. */
static void add_events(void *context, const Events *events)
{
    Timeline *timeline = context;
    Recording *recording = timeline->recording;
    uint64_t origin = recording_start(recording) + timeline->start_ns;
    for (size_t i = 0; i < events->count; i++) {
        if (!events->weight[i])
            continue;
        const uint32_t *functions;
        uint32_t frame = stack_leaf(&timeline->query->style, recording, events->stack[i]);
        size_t depth = function_set_at_frame(timeline->functions, recording, frame, &functions);
        uint64_t time = events->time[i] - MIN(events->time[i], origin);
        size_t index = MIN(time / timeline->interval_ns, timeline->count - 1);
        uint64_t left_ns = MAX(events->stretch[i], events->are_spans ? events->weight[i] : 0);
        for (uint64_t left = events->weight[i]; left; index++) {
            uint64_t room_ns = (index + 1) * timeline->interval_ns - time;
            uint64_t part = left_ns > room_ns && index + 1 < timeline->count
                                ? (uint64_t)((unsigned __int128)left * room_ns / left_ns)
                                : left;
            charge(timeline, index, functions[depth - 1], part);
            left -= part;
            left_ns -= room_ns;
            time += room_ns;
        }
    }
}

/* Returns 1, 2 or 5 times a power of ten. */
static uint64_t round_interval(uint64_t length_ns)
{
    for (uint64_t power = 1000;; power *= 10)
        for (const char *digit = "\1\2\5"; *digit; digit++)
            if (power * (uint64_t)*digit >= length_ns / USUAL_INTERVALS)
                return power * (uint64_t)*digit;
}

/* The part of the longest recording that the filter's bounds on the time leave. */
static TimeRange covered_range(const Query *query)
{
    TimeRange range = query->filter ? filter_time_range(query->filter) : ALL_TIME;
    uint64_t longest = 1;
    for (guint i = 0; i < query->recordings->len; i++) {
        const Recording *recording = query->recordings->pdata[i];
        longest = MAX(longest, recording->end_time - recording_start(recording));
    }
    range.last = MAX(MIN(range.last, longest), 1) - 1;
    range.first = MIN(range.first, range.last);
    return range;
}

Result *build_timeline_view(const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    TimeRange range = covered_range(query);
    uint64_t interval_ns =
        request->interval_ns ? request->interval_ns : round_interval(range.last - range.first);
    Timeline timeline = {query, NULL, range.first - range.first % interval_ns, interval_ns};
    timeline.count = (range.last - timeline.start_ns) / interval_ns + 1;
    if (timeline.count > MAX_INTERVALS) {
        fail_as(error, FAILURE_MISUSE, "--interval would give more than %d rows; widen it",
                MAX_INTERVALS);
        return NULL;
    }
    g_autofree Interval *intervals = timeline.intervals = g_new0(Interval, timeline.count);
    timeline.sums = g_array_new(false, true, sizeof(uint64_t));
    timeline.functions = function_set_new(GRAIN_NAME, &query->style);
    for (guint i = 0; i < query->recordings->len; i++) {
        timeline.recording = query->recordings->pdata[i];
        query_visit(query, timeline.recording, EVENT_STACK | EVENT_TIME, add_events, &timeline);
    }
    const ResultColumn columns[] = {
        {"time", CELL_INTEGER, "ns", LOOK_IN_PLACE | LOOK_KEY | LOOK_EXACT},
        {"total", CELL_INTEGER, query->metric->unit, LOOK_SHARE | LOOK_BAR},
        {"running", CELL_INTEGER, query->metric->unit},
        {"heaviest", CELL_TEXT, ""},
    };
    Result *result = result_new(WITH_COUNT(columns));
    result->stretches_bars = true;
    result_add_note(result, "Each row covers %s; --interval changes that.",
                    format_amount((double)interval_ns, "ns").text);
    for (size_t i = 0; i < timeline.count; i++) {
        const Interval *interval = &intervals[i];
        result->whole += interval->weight;
        const char *top = interval->top_weight
                              ? function_set_get(timeline.functions, interval->top_function)->name
                              : "";
        result_add_row(result, (Cell[]){cell_count(timeline.start_ns + i * interval_ns),
                                        cell_count(interval->weight), cell_count(result->whole),
                                        cell_text(top)});
    }
    function_set_free(timeline.functions);
    g_array_unref(timeline.sums);
    id_map_clear(&timeline.positions);
    return result;
}
