/* The timeline view: a metric in equal intervals, with its running total and heaviest function. */
#include "query/frames/function_set.h"
#include "util/failure.h"
#include "util/id_map.h"
#include "util/units.h"
#include "views/core/view.h"

enum { USUAL_INTERVALS = 40, MAX_INTERVALS = 1000000 };

typedef struct IntervalSum {
    uint64_t weight;
    uint64_t top_weight;
    uint32_t top_function;
} IntervalSum;

typedef struct IntervalSums {
    const Query *query;
    Recording *recording;
    uint64_t start_ns; /* of the first interval, since the start of a recording */
    uint64_t interval_ns;
    size_t count;
    IntervalSum *intervals;
    FunctionSet *functions;
    uint32_t *frame_functions; /* by the recording's frame; each is 1 too high, or 0 */
    IdMap positions;           /* in `sums`, from 1, by interval and function */
    GArray *sums;
} IntervalSums;

static void charge(IntervalSums *timeline, size_t index, uint32_t function, uint64_t weight)
{
    uint32_t *position = id_map_slot(&timeline->positions, index, function);
    if (!*position)
        *position = g_array_set_size(timeline->sums, timeline->sums->len + 1)->len;
    uint64_t sum = g_array_index(timeline->sums, uint64_t, *position - 1) += weight;
    IntervalSum *interval = &timeline->intervals[index];
    interval->weight += weight;
    if (sum > interval->top_weight)
        *interval = (IntervalSum){interval->weight, sum, function};
}

static uint32_t function_at_leaf(IntervalSums *timeline, uint64_t stack)
{
    const FrameStyle *style = &timeline->query->style;
    Recording *recording = timeline->recording;
    uint32_t frame = stack_leaf(style, recording, stack);
    uint32_t *known =
        &timeline->frame_functions[frame < recording_stacks(recording)->frames->len ? frame : 0];
    if (!*known) {
        FrameName name = frame_innermost(style, recording, frame);
        *known = function_set_add_name(timeline->functions, recording, &name, GRAIN_FUNCTION) + 1;
    }
    return *known - 1;
}

/* A span is shared among the intervals that it covers. The last interval takes all that is later. */
static void add_events(void *context, const Events *events)
{
    IntervalSums *timeline = context;
    Recording *recording = timeline->recording;
    uint64_t origin = recording_start(recording) + timeline->start_ns;
    for (size_t i = 0; i < events->count; i++) {
        if (!events->weight[i])
            continue;
        uint32_t function = function_at_leaf(timeline, events->stack[i]);
        uint64_t time = events->time[i] - MIN(events->time[i], origin);
        size_t index = MIN(time / timeline->interval_ns, timeline->count - 1);
        uint64_t left_ns = MAX(events->stretch[i], events->are_spans ? events->weight[i] : 0);
        for (uint64_t left = events->weight[i]; left; index++) {
            uint64_t room_ns = (index + 1) * timeline->interval_ns - time;
            uint64_t part = left_ns > room_ns && index + 1 < timeline->count
                                ? (uint64_t)((unsigned __int128)left * room_ns / left_ns)
                                : left;
            charge(timeline, index, function, part);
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

static Result *build(const ViewRequest *request, GError **error)
{
    const Query *query = &request->query;
    TimeRange range = covered_range(query);
    uint64_t interval_ns =
        request->interval_ns ? request->interval_ns : round_interval(range.last - range.first);
    IntervalSums timeline = {query, NULL, range.first - range.first % interval_ns, interval_ns};
    timeline.count = (range.last - timeline.start_ns) / interval_ns + 1;
    if (timeline.count > MAX_INTERVALS) {
        fail_as(error, FAILURE_MISUSE, "--interval would give more than %d rows; widen it",
                MAX_INTERVALS);
        return NULL;
    }
    g_autofree IntervalSum *intervals = timeline.intervals = g_new0(IntervalSum, timeline.count);
    timeline.sums = g_array_new(false, true, sizeof(uint64_t));
    timeline.functions = function_set_new();
    for (guint i = 0; i < query->recordings->len; i++) {
        timeline.recording = query->recordings->pdata[i];
        timeline.frame_functions =
            g_new0(uint32_t, recording_stacks(timeline.recording)->frames->len);
        query_visit(query, timeline.recording, EVENT_STACK | EVENT_TIME, add_events, &timeline);
        g_free(timeline.frame_functions);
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
        const IntervalSum *interval = &intervals[i];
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

const View timeline_view = {
    .name = "timeline",
    .doc = "the metric over time, with its running total",
    .build = build,
    .is_tree = true,
    .options = TAKES_INTERVAL,
    .roles = BUILT_INTO_PAGE,
};
