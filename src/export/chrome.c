/* Chrome's Trace Event Format, in JSON. Viewers demand that the slices of a thread nest, so only
 * zones go on the real thread, and all else that has a length goes on made-up ones beside it. */
#include "export/core/exporter.h"
#include "export/core/selection.h"
#include "export/core/text.h"
#include "export/core/timeline.h"
#include "query/recorded_metrics.h"
#include "query/scan/owners.h"
#include "tables/cpu.h"

enum { MAX_LANES = 256, MICROSECOND_DECIMALS = 3 };

/* A made-up thread, on which nothing overlaps. */
typedef struct Lane {
    uint32_t tid;
    uint64_t end;
} Lane;

typedef struct Trace {
    FILE *out;
    Timeline *timeline;
    const char *metric;
    GString *text;
    GString *stack;
    bool has_event;
    uint32_t next_tid;

    const Strand *strand;
    const Track *track;
    uint32_t own_tid; /* 0 until it has been named */
    Lane lanes[MAX_LANES];
    size_t lane_count;
    GArray *open_calls; /* the flame chart's slices that have not ended */
    GArray *calls;
} Trace;

/* Leaves the event open, for more members. */
static void begin_event(Trace *trace, char phase, uint32_t tid, uint64_t time, const char *name,
                        const char *category)
{
    GString *text = g_string_append(trace->text, trace->has_event ? ",\n{\"ph\":\"" : "{\"ph\":\"");
    trace->has_event = true;
    append_unsigned(g_string_append(g_string_append_c(text, phase), "\",\"pid\":"),
                    trace->strand->shown_pid);
    append_unsigned(g_string_append(text, ",\"tid\":"), tid);
    append_decimal(g_string_append(text, ",\"ts\":"), time, MICROSECOND_DECIMALS);
    append_json_text(g_string_append(text, ",\"name\":"), name);
    append_json_text(g_string_append(text, ",\"cat\":"), category);
}

static void end_event(Trace *trace)
{
    write_out_text(g_string_append_c(trace->text, '}'), trace->out);
}

static void put_name(Trace *trace, const char *kind, uint32_t tid, const char *name)
{
    begin_event(trace, 'M', tid, 0, kind, "__metadata");
    append_json_text(g_string_append(trace->text, ",\"args\":{\"name\":"), name);
    g_string_append_c(trace->text, '}');
    end_event(trace);
}

static uint32_t system_tid(const Strand *strand)
{
    return (uint32_t)recording_thread(strand->recording, strand->thread)->system_id;
}

static uint32_t own_tid(Trace *trace)
{
    if (!trace->own_tid) {
        trace->own_tid = system_tid(trace->strand) ? system_tid(trace->strand) : trace->next_tid++;
        put_name(trace, "thread_name", trace->own_tid, strand_thread_name(trace->strand));
    }
    return trace->own_tid;
}

/* Returns the first lane that is free at `time`. */
static Lane *free_lane(Trace *trace, uint64_t time)
{
    size_t index = 0;
    while (index < MIN(trace->lane_count, MAX_LANES - 1) && trace->lanes[index].end > time)
        index++;
    if (index == trace->lane_count) {
        const Track *track = trace->track;
        trace->lanes[trace->lane_count++] = (Lane){trace->next_tid++};
        g_autofree char *name = g_strdup_printf(
            "%s %u: %s%s", strand_thread_name(trace->strand), system_tid(trace->strand),
            track->kind == TRACK_SUMS ? "brief " : "", track->name ? track->name : trace->metric);
        put_name(trace, "thread_name", trace->lanes[index].tid, name);
    }
    return &trace->lanes[index];
}

static void put_call(Trace *trace, char phase, uint32_t call)
{
    const Catalog *catalog = trace->timeline->catalog;
    begin_event(trace, phase, trace->lanes->tid, trace->lanes->end,
                catalog_function(catalog, catalog_called(catalog, call))->name, trace->metric);
    end_event(trace);
}

static void end_calls(Trace *trace, guint kept)
{
    for (GArray *open = trace->open_calls; open->len > kept; g_array_set_size(open, open->len - 1))
        put_call(trace, 'E', g_array_index(open, uint32_t, open->len - 1));
}

/* A sample stands for the time before it. Samples that nearly touch are made to, so that a function
 * is one slice for as long as it runs, and each keeps its exact length. */
static void put_sample(Trace *trace, const Moment *moment)
{
    const Catalog *catalog = trace->timeline->catalog;
    Lane *lane = free_lane(trace, UINT64_MAX);
    uint64_t start = moment->time - MIN(moment->time, moment->weight);
    if (start > lane->end + moment->weight / 2) {
        end_calls(trace, 0);
        lane->end = start;
    }
    GArray *open = trace->open_calls;
    GArray *calls = trace->calls;
    catalog_path(catalog, moment->call, calls);
    guint shared = 0;
    while (shared < MIN(open->len, calls->len) &&
           catalog_called(catalog, g_array_index(open, uint32_t, shared)) ==
               catalog_called(catalog, g_array_index(calls, uint32_t, shared)))
        shared++;
    end_calls(trace, shared);
    for (guint i = shared; i < calls->len; i++) {
        put_call(trace, 'B', g_array_index(calls, uint32_t, i));
        g_array_append_val(open, g_array_index(calls, uint32_t, i));
    }
    lane->end += moment->weight;
}

static void put_row(Trace *trace, const Moment *moment)
{
    TrackKind kind = moment->track->kind;
    uint64_t start = moment->time;
    uint32_t tid = 0;
    if (kind == TRACK_SPANS || kind == TRACK_SUMS) {
        Lane *lane = free_lane(trace, kind == TRACK_SUMS ? UINT64_MAX : start);
        start = kind == TRACK_SUMS ? MAX(start, lane->end) : start;
        lane->end = start + moment->weight;
        tid = lane->tid;
    } else if (kind != TRACK_LEVELS) {
        tid = own_tid(trace);
    }
    char phase = kind == TRACK_LEVELS ? 'C' : kind == TRACK_INSTANTS ? 'i' : 'X';
    begin_event(trace, phase, tid, start, moment->name, moment->track->name);
    GString *text = g_string_append(trace->text, phase == 'i' ? ",\"s\":\"t\"" : "");
    if (phase == 'X')
        append_decimal(g_string_append(text, ",\"dur\":"), moment->weight, MICROSECOND_DECIMALS);
    g_string_append(g_string_append(text, ",\"args\":{"), moment->fields);
    if (moment->call) {
        catalog_fold(trace->timeline->catalog, moment->call, trace->stack);
        g_string_append(text, *moment->fields ? ",\"stack\":" : "\"stack\":");
        append_json_text(text, trace->stack->str);
    }
    g_string_append_c(text, '}');
    end_event(trace);
}

static void turn_to(Trace *trace, const Moment *moment)
{
    end_calls(trace, 0);
    trace->lane_count = 0;
    trace->track = moment->track;
    if (trace->strand && moment->strand == trace->strand)
        return;
    trace->strand = moment->strand;
    trace->own_tid = 0;
    g_autofree char *name = strand_process_name(trace->timeline, moment->strand);
    put_name(trace, "process_name", 0, name);
}

static bool is_time(const Metric *metric)
{
    return g_str_equal(metric->unit, "ns") && table_has_time(metric->parts[0].table);
}

static void add_metric(Timeline *timeline, const Metric *metric)
{
    for (const MetricPart *part = metric->parts;
         part < metric->parts + MAX_METRIC_PARTS && part->table; part++) {
        if (is_time(metric) && g_strcmp0(part->weight, "duration") != 0)
            timeline_add_weights(timeline, part);
        else
            timeline_add_rows(timeline, part);
    }
}

static const Metric *add_everything(Timeline *timeline, const Query *query)
{
    const Metric *usual =
        metric_find_in(query->recordings, default_metric_name(query->recordings), NULL);
    Recording *first = query->recordings->pdata[0];
    if (usual && is_table_selected(query, first, query_part_table(usual->parts, first)))
        add_metric(timeline, usual);
    timeline_add_events(timeline);
    return usual ? usual : &cpu_metric;
}

bool export_chrome(const Query *query, FILE *out, GError **error)
{
    const Metric *metric = query->metric;
    if (metric && !is_time(metric))
        return fail_metric(query, "chrome", is_time, error);
    if (!metric && !check_filter_fits(query, error))
        return false;
    g_autoptr(Timeline) timeline = timeline_new(query, "");
    if (metric)
        add_metric(timeline, metric);
    else
        metric = add_everything(timeline, query);
    if (!timeline_succeeded(timeline, error))
        return false;

    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) stack = g_string_new(NULL);
    g_autoptr(GArray) open_calls = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(uint32_t));
    const char *name = metric->parts[1].table ? cpu_metric.name : metric->name;
    Trace trace = {out,
                   timeline,
                   name,
                   text,
                   stack,
                   .next_tid = 2 * FIRST_MADE_UP_ID,
                   .open_calls = open_calls,
                   .calls = calls};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", out);
    for (Moment moment; timeline_next(timeline, &moment) && !ferror(out);) {
        if (!trace.track || !trace.strand || moment.strand != trace.strand ||
            moment.track != trace.track)
            turn_to(&trace, &moment);
        if (moment.track->kind == TRACK_WEIGHTS)
            put_sample(&trace, &moment);
        else
            put_row(&trace, &moment);
    }
    end_calls(&trace, 0);
    fputs("\n]}\n", out);
    return timeline_succeeded(timeline, error);
}
