/* The pipeline view: a row for each stream, or for each stage. */
#include "views/pipeline/pipeline.h"

#include "base/clock.h"
#include "tables/cpu.h"
#include "util/units.h"

#include <math.h>

#define USUAL_WINDOW_NS NS_PER_SECOND
#define NO_PEER "[unnamed]"

enum { LEAST_WINDOWS = 8, MAX_NOTED_STAGES = 12 };
enum { BY_STREAM, BY_STAGE };

static const char *const groupings[] = {[BY_STREAM] = "stream", [BY_STAGE] = "stage", NULL};

/* What is not known is NAN, which is blank in CSV and null in JSON. */
static Cell ratio(double part, double whole)
{
    return (Cell){.real = whole > 0 ? part / whole : NAN};
}

static Cell mean(const ValueSums *spread)
{
    return ratio(spread->sum, (double)spread->count);
}

static Cell extreme(const ValueSums *spread)
{
    return ratio(spread->extreme, spread->count > 0);
}

static void add_row(Result *result, const Cell *cells)
{
    CellType types[MAX_COLUMNS];
    for (size_t i = 0; i < result->column_count; i++) {
        types[i] = result->columns[i].type;
        if (types[i] == CELL_REAL && isnan(cells[i].real))
            types[i] = CELL_NULL;
    }
    result_add_mixed_row(result, cells, types);
}

static Cell cpu_load(Recording *recording, const Stage *stage)
{
    const StoredTable *samples = recording_table(recording, samples_table.name);
    return ratio((double)stage->sums.cpu_ns,
                 samples && samples->row_count ? (double)stage->sums.phase_ns[PHASE_STEADY] : 0);
}

/* The standard deviation of the windows' rates, each weighed by its length. */
static Cell rate_deviation(const StreamSums *sums)
{
    if (sums->window_count < 2)
        return (Cell){.real = NAN};
    double length = (double)sums->window_ns;
    double rate = (double)sums->window_gaps / length;
    return (Cell){.real =
                      sqrt(fmax(sums->window_squares / length - rate * rate, 0)) * NS_PER_SECOND};
}

static char *heading_of(Recording *recording, const Stage *stage)
{
    GString *text = g_string_new(stage->name);
    if (*stage->type || *stage->domains)
        g_string_append_printf(text, " (%s%s%s)", stage->type,
                               *stage->type && *stage->domains ? ", " : "", stage->domains);
    g_string_append_printf(text, ": %sbusy %s", stage->is_bottleneck ? "the bottleneck, " : "",
                           format_share(stage_busy_share(stage)).text);
    double load = cpu_load(recording, stage).real;
    if (!isnan(load))
        g_string_append_printf(text, ", CPU %s", format_share(load).text);
    return g_string_free(text, false);
}

Result *pipeline_streams_new(void)
{
    static const ResultColumn columns[] = {
        [STREAM_HEADING] = {"summary", CELL_TEXT, .look = LOOK_SECTION},
        [STREAM_STAGE] = {"stage", CELL_TEXT, .look = LOOK_HIDDEN},
        [STREAM_DIRECTION] = {"direction", CELL_TEXT, .look = LOOK_HIDDEN},
        [STREAM_PEER] = {"peer", CELL_TEXT, .look = LOOK_HIDDEN},
        [STREAM_UNIT] = {"unit", CELL_TEXT, .look = LOOK_HIDDEN},
        [STREAM_LABEL] = {"stream", CELL_TEXT, .look = LOOK_IN_PLACE},
        [STREAM_COUNT] = {"count", CELL_INTEGER, "", LOOK_HIDDEN},
        [STREAM_RATE] = {"rate", CELL_REAL, ""},
        [STREAM_THROUGHPUT] = {"throughput", CELL_REAL, "bytes"},
        [STREAM_LATENCY] = {"latency", CELL_REAL, "ns"},
        [STREAM_WAIT] = {"wait", CELL_INTEGER, "ns", LOOK_SPARSE},
        [STREAM_SMOOTHNESS] = {"smoothness", CELL_REAL, "", LOOK_FRACTION},
        [STREAM_DEVIATION] = {"deviation", CELL_REAL, ""},
        [STREAM_MAX_LATENCY] = {"max_latency", CELL_REAL, "ns", LOOK_HIDDEN},
        [STREAM_AGE] = {"age", CELL_REAL, "ns"},
        [STREAM_BOTTLENECK] = {"bottleneck", CELL_BOOL, .look = LOOK_HIDDEN},
    };
    return result_new(WITH_COUNT(columns));
}

static void add_stream(Result *result, const char *heading, const StageStream *stream)
{
    const StreamSums *sums = &stream->sums;
    const char *peer = *stream->peer->name ? stream->peer->name : NO_PEER;
    const char *unit = column_state_name(&transfers_table.columns[TRANSFER_UNIT], stream->unit);
    g_autofree char *label =
        g_strdup_printf("%ss %s %s", unit, stream->is_output ? "to" : "from", peer);
    /* With no item at all the rate is 0, but one item alone tells nothing. */
    double seconds = sums->count ? (double)sums->gap_ns / NS_PER_SECOND : 1;
    double gap_ns = (double)sums->gap_ns;
    add_row(result, (Cell[]){
                        [STREAM_HEADING] = cell_text(heading),
                        [STREAM_STAGE] = cell_text(stream->stage->name),
                        [STREAM_DIRECTION] = cell_text(stream->is_output ? "out" : "in"),
                        [STREAM_PEER] = cell_text(peer),
                        [STREAM_UNIT] = cell_text(unit),
                        [STREAM_LABEL] = cell_text(label),
                        [STREAM_COUNT] = cell_count(sums->count),
                        [STREAM_RATE] = ratio((double)sums->gap_count, seconds),
                        [STREAM_THROUGHPUT] = ratio((double)sums->gap_bytes, seconds),
                        [STREAM_LATENCY] = mean(&sums->latency),
                        [STREAM_WAIT] = cell_count(sums->wait_ns),
                        [STREAM_SMOOTHNESS] =
                            ratio(gap_ns * gap_ns, (double)sums->gap_count * sums->gap_squares),
                        [STREAM_DEVIATION] = rate_deviation(sums),
                        [STREAM_MAX_LATENCY] = extreme(&sums->latency),
                        [STREAM_AGE] = mean(&sums->age),
                        [STREAM_BOTTLENECK] = cell_count(stream->stage->is_bottleneck),
                    });
}

void pipeline_streams_add(Result *result, Recording *recording, const GPtrArray *stages)
{
    for (guint i = 0; i < stages->len; i++) {
        const Stage *stage = stages->pdata[i];
        if (!stage->sums.worker_ns)
            continue;
        g_autofree char *heading = heading_of(recording, stage);
        for (guint j = 0; j < stage->streams->len; j++) {
            const StageStream *stream = stage->streams->pdata[j];
            if (stream->last_time)
                add_stream(result, heading, stream);
        }
    }
}

static Result *stages_new(void)
{
    static const ResultColumn columns[] = {
        {"stage", CELL_TEXT, .look = LOOK_IN_PLACE},
        {"type", CELL_TEXT, .look = LOOK_HIDDEN},
        {"domains", CELL_TEXT, .look = LOOK_HIDDEN},
        {"components", CELL_INTEGER, "", LOOK_HIDDEN},
        {"bottleneck", CELL_BOOL, .look = LOOK_SPARSE},
        {"busy", CELL_REAL, "", LOOK_FRACTION},
        {"load", CELL_REAL, "", LOOK_FRACTION},
        {"wait", CELL_INTEGER, "ns"},
        {"setup", CELL_INTEGER, "ns"},
        {"steady", CELL_INTEGER, "ns"},
        {"cleanup", CELL_INTEGER, "ns"},
        {"drops", CELL_INTEGER, ""},
        {"drift", CELL_REAL, "ns"},
        {"max_drift", CELL_REAL, "ns"},
        {"sync_points", CELL_INTEGER, "", LOOK_HIDDEN},
        {"commands", CELL_INTEGER, "", LOOK_HIDDEN},
    };
    return result_new(WITH_COUNT(columns));
}

static void add_stage(Result *result, Recording *recording, const Stage *stage)
{
    const StageSums *sums = &stage->sums;
    add_row(result, (Cell[]){cell_text(stage->name),
                             cell_text(stage->type),
                             cell_text(stage->domains),
                             cell_count(stage->component_count),
                             cell_count(stage->is_bottleneck),
                             {.real = stage_busy_share(stage)},
                             cpu_load(recording, stage),
                             cell_count(sums->wait_ns),
                             cell_count(sums->phase_ns[PHASE_SETUP]),
                             cell_count(sums->phase_ns[PHASE_STEADY]),
                             cell_count(sums->phase_ns[PHASE_CLEANUP]),
                             cell_count(sums->drops),
                             mean(&sums->drift),
                             extreme(&sums->drift),
                             cell_count(sums->drift.count),
                             cell_count(sums->commands)});
}

static void note_stage(Result *result, const Stage *stage)
{
    const StageSums *sums = &stage->sums;
    g_autoptr(GString) text = g_string_new(NULL);
    for (Phase phase = PHASE_SETUP; phase <= PHASE_CLEANUP; phase++)
        if (sums->phase_ns[phase] || phase == PHASE_STEADY)
            g_string_append_printf(
                text, "%s%s %s", text->len ? ", " : "",
                column_state_name(&components_table.columns[COMPONENT_PHASE], phase),
                format_amount((double)sums->phase_ns[phase], "ns").text);
    if (sums->drops)
        g_string_append_printf(text, "; %s dropped", format_amount((double)sums->drops, "").text);
    if (sums->drift.count)
        g_string_append_printf(text, "; drift %s, at worst %s",
                               format_amount(mean(&sums->drift).real, "ns").text,
                               format_amount(sums->drift.extreme, "ns").text);
    result_add_note(result, "%s: %s.", stage->name, text->str);
}

static void warn_of_doubts(Result *result, const Stage *stage)
{
    if (stage->streams->len && !stage->was_steady)
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("%s never reached steady state, so it has no rates; call "
                                        "kymo_phase_begin with KYMO_STEADY",
                                        stage->name));
    else if (stage->has_inputs && !stage->makes_requests && !stage->has_matched_inputs)
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("%s does not say when it waits, so the bottleneck may be "
                                        "another; call kymo_frame_requested before it waits",
                                        stage->name));
}

static bool has_transfers(const Stage *stage)
{
    for (guint i = 0; i < stage->streams->len; i++)
        if (((const StageStream *)stage->streams->pdata[i])->last_time)
            return true;
    return false;
}

static void add_recording(Result *result, const ViewRequest *request, Recording *recording)
{
    const Filter *filter = request->query.filter;
    TimeRange range = filter ? filter_time_range(filter) : (TimeRange){0, INT64_MAX};
    uint64_t start = recording_start(recording);
    uint64_t length = MIN(range.last, recording->end_time - start);
    length -= MIN(length, range.first);
    uint64_t window_ns = USUAL_WINDOW_NS;
    while (window_ns > NS_PER_MS && window_ns * LEAST_WINDOWS > length)
        window_ns /= 10;
    window_ns = request->interval_ns ? request->interval_ns : window_ns;
    g_autoptr(Pipeline) pipeline = pipeline_new(recording, &request->query, window_ns);
    pipeline_read_until(pipeline, start + range.first);
    pipeline_reset_sums(pipeline);
    pipeline_read_until(pipeline, start + range.last);
    g_autoptr(GPtrArray) stages = pipeline_judge(pipeline);
    for (guint i = stages->len; !filter_is_empty(filter) && i-- > 0;)
        if (!has_transfers(stages->pdata[i]))
            g_ptr_array_remove_index(stages, i);
    bool is_by_stage = view_grouping(request, groupings) == BY_STAGE;
    for (guint i = 0; i < stages->len; i++) {
        if (is_by_stage)
            add_stage(result, recording, stages->pdata[i]);
        else if (i < MAX_NOTED_STAGES)
            note_stage(result, stages->pdata[i]);
        if (result->warnings->len < MAX_NOTED_STAGES)
            warn_of_doubts(result, stages->pdata[i]);
    }
    if (is_by_stage)
        return;
    pipeline_streams_add(result, recording, stages);
    result_add_note(result,
                    "Rates are for each second of steady state, and deviate between windows of %s. "
                    "--by stage has a row for each stage.",
                    format_amount((double)window_ns, "ns").text);
}

static Result *build(const ViewRequest *request, GError **error)
{
    (void)error;
    bool is_by_stage = view_grouping(request, groupings) == BY_STAGE;
    Result *result = is_by_stage ? stages_new() : pipeline_streams_new();
    result->title = view_title_of(&request->query, "The pipeline");
    for (guint i = 0; i < request->query.recordings->len; i++)
        add_recording(result, request, request->query.recordings->pdata[i]);
    return result;
}

const View pipeline_view = {
    .name = "pipeline",
    .doc = "the rate, smoothness, waits and latency of each stream, and the bottleneck; also --by "
           "stage",
    .build = build,
    .table = &transfers_table,
    .remedy = "open a component with kymo_component_open, and link with libkymo",
    .groupings = groupings,
    .options = TAKES_INTERVAL,
};
