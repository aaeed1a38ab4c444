/* Chrome's Trace Event Format, in JSON. Viewers demand that the slices of a thread nest, so only
 * nested spans go on the real thread, and all else that has a length goes on made-up ones beside it. */
#include "export/core/exporter.h"
#include "export/core/selection.h"
#include "export/core/sorted_timeline.h"
#include "export/core/text.h"
#include "query/recorded_metrics.h"
#include "query/scan/owners.h"
#include "tables/cpu.h"

enum { MAX_LANES = 256, MICROSECOND_DECIMALS = 3, WRITE_BYTES = 64 << 10 };

/* A made-up thread, on which nothing overlaps. */
typedef struct ChromeLane {
    uint32_t tid;
    uint64_t end;
} ChromeLane;

typedef struct ChromeTrace {
    FILE *out;
    SortedTimeline *timeline;
    const char *metric;
    GString *text;
    GString *stack;
    bool has_event;
    uint32_t next_tid;

    const ShownThread *thread;
    const Track *track;
    uint32_t own_tid; /* 0 until it has been named */
    ChromeLane lanes[MAX_LANES];
    size_t lane_count;
    GArray *open_calls; /* the functions of the flame chart's slices that have not ended */
    GArray *calls;
    GString *call_start;  /* how the events of one moment of it begin */
    GPtrArray *call_ends; /* and by function, how they end; or NULL */
} ChromeTrace;

static void append_moment(GString *text, const ChromeTrace *trace, char phase, uint32_t tid,
                          uint64_t time)
{
    g_string_append(text, trace->has_event ? ",\n{\"ph\":\"" : "{\"ph\":\"");
    append_unsigned(g_string_append(g_string_append_c(text, phase), "\",\"pid\":"),
                    trace->thread->shown_pid);
    append_unsigned(g_string_append(text, ",\"tid\":"), tid);
    append_decimal(g_string_append(text, ",\"ts\":"), time, MICROSECOND_DECIMALS);
}

static GString *append_names(GString *text, const char *name, const char *category)
{
    append_json_text(g_string_append(text, ",\"name\":"), name);
    append_json_text(g_string_append(text, ",\"cat\":"), category);
    return text;
}

/* Leaves the event open, for more members. */
static void begin_event(ChromeTrace *trace, char phase, uint32_t tid, uint64_t time,
                        const char *name, const char *category)
{
    append_moment(trace->text, trace, phase, tid, time);
    append_names(trace->text, name, category);
    trace->has_event = true;
}

static void end_event(ChromeTrace *trace)
{
    g_string_append_c(trace->text, '}');
}

static void put_name(ChromeTrace *trace, const char *kind, uint32_t tid, const char *name)
{
    begin_event(trace, 'M', tid, 0, kind, "__metadata");
    append_json_text(g_string_append(trace->text, ",\"args\":{\"name\":"), name);
    g_string_append_c(trace->text, '}');
    end_event(trace);
}

static uint32_t system_tid(const ShownThread *thread)
{
    return (uint32_t)recording_thread(thread->recording, thread->thread_id)->system_id;
}

static uint32_t own_tid(ChromeTrace *trace)
{
    if (!trace->own_tid) {
        trace->own_tid = system_tid(trace->thread) ? system_tid(trace->thread) : trace->next_tid++;
        put_name(trace, "thread_name", trace->own_tid, shown_thread_name(trace->thread));
    }
    return trace->own_tid;
}

/* Returns the first lane that is free at `time`. */
static ChromeLane *free_lane(ChromeTrace *trace, uint64_t time)
{
    size_t index = 0;
    while (index < MIN(trace->lane_count, MAX_LANES - 1) && trace->lanes[index].end > time)
        index++;
    if (index == trace->lane_count) {
        const Track *track = trace->track;
        trace->lanes[trace->lane_count++] = (ChromeLane){trace->next_tid++};
        g_autofree char *name = g_strdup_printf(
            "%s %u: %s%s", shown_thread_name(trace->thread), system_tid(trace->thread),
            track->has_sums ? "brief " : "", track->name ? track->name : trace->metric);
        put_name(trace, "thread_name", trace->lanes[index].tid, name);
    }
    return &trace->lanes[index];
}

static void free_call_end(void *end)
{
    if (end)
        g_string_free(end, true);
}

static const GString *call_end_of(ChromeTrace *trace, uint32_t function)
{
    GString **end = (GString **)&trace->call_ends->pdata[function];
    if (!*end) {
        const char *name = catalog_function(trace->timeline->catalog, function)->name;
        *end = g_string_append_c(append_names(g_string_new(NULL), name, trace->metric), '}');
    }
    return *end;
}

/* Begins the slices of `functions` from `first` on, or ends them in reverse. These events are most of
 * the file, so each is put together from two pieces. A lane's name has come before any of them. */
static void put_calls(ChromeTrace *trace, char phase, const GArray *functions, guint first)
{
    if (first >= functions->len)
        return;
    GString *start = g_string_truncate(trace->call_start, 0);
    append_moment(start, trace, phase, trace->lanes->tid, trace->lanes->end);
    const uint32_t *ids = (const void *)functions->data;
    size_t used = trace->text->len;
    size_t size = used;
    for (guint i = first; i < functions->len; i++)
        size += start->len + call_end_of(trace, ids[i])->len;
    char *at = g_string_set_size(trace->text, size)->str + used;
    for (guint i = first; i < functions->len; i++) {
        const GString *end =
            call_end_of(trace, ids[phase == 'B' ? i : functions->len - 1 - i + first]);
        at = mempcpy(mempcpy(at, start->str, start->len), end->str, end->len);
    }
}

static void end_calls(ChromeTrace *trace)
{
    put_calls(trace, 'E', trace->open_calls, 0);
    g_array_set_size(trace->open_calls, 0);
}

/* A sample stands for the time before it. Samples that nearly touch are made to, so that a function
 * is one slice for as long as it runs, and each keeps its exact length. */
static void put_sample(ChromeTrace *trace, const SortedRow *row)
{
    const Catalog *catalog = trace->timeline->catalog;
    ChromeLane *lane = free_lane(trace, UINT64_MAX);
    uint64_t start = row->time - MIN(row->time, row->weight);
    if (start > lane->end + row->weight / 2) {
        end_calls(trace);
        lane->end = start;
    }
    GArray *open = trace->open_calls;
    GArray *calls = trace->calls;
    catalog_path(catalog, row->call, calls);
    uint32_t *functions = (void *)calls->data;
    for (guint i = 0; i < calls->len; i++)
        functions[i] = catalog_called(catalog, functions[i]);
    guint shared = 0;
    while (shared < MIN(open->len, calls->len) &&
           g_array_index(open, uint32_t, shared) == functions[shared])
        shared++;
    put_calls(trace, 'E', open, shared);
    put_calls(trace, 'B', calls, shared);
    trace->open_calls = calls;
    trace->calls = open;
    lane->end += row->weight;
}

static void put_row(ChromeTrace *trace, const SortedRow *row)
{
    RowKind kind = row->track->kind;
    uint64_t start = row->time;
    uint32_t tid = 0;
    if (kind == ROWS_SPANS) {
        bool is_sum = row->track->has_sums;
        ChromeLane *lane = free_lane(trace, is_sum ? UINT64_MAX : start);
        start = is_sum ? MAX(start, lane->end) : start;
        lane->end = start + row->weight;
        tid = lane->tid;
    } else if (kind != ROWS_LEVELS) {
        tid = own_tid(trace);
    }
    char phase = kind == ROWS_LEVELS ? 'C' : kind == ROWS_INSTANTS ? 'i' : 'X';
    begin_event(trace, phase, tid, start, row->name, row->track->name);
    GString *text = g_string_append(trace->text, phase == 'i' ? ",\"s\":\"t\"" : "");
    if (phase == 'X')
        append_decimal(g_string_append(text, ",\"dur\":"), row->weight, MICROSECOND_DECIMALS);
    g_string_append(g_string_append(text, ",\"args\":{"), row->fields);
    if (row->call) {
        catalog_fold(trace->timeline->catalog, row->call, trace->stack);
        g_string_append(text, *row->fields ? ",\"stack\":" : "\"stack\":");
        append_json_text(text, trace->stack->str);
    }
    g_string_append_c(text, '}');
    end_event(trace);
}

static void turn_to(ChromeTrace *trace, const SortedRow *row)
{
    end_calls(trace);
    trace->lane_count = 0;
    trace->track = row->track;
    if (trace->thread && row->thread == trace->thread)
        return;
    trace->thread = row->thread;
    trace->own_tid = 0;
    g_autofree char *name = shown_process_name(trace->timeline, row->thread);
    put_name(trace, "process_name", 0, name);
}

static bool is_time(const Metric *metric)
{
    return g_str_equal(metric->unit, "ns") && table_has_time(metric->parts[0].table);
}

static void add_metric(SortedTimeline *timeline, const Metric *metric)
{
    for (const MetricPart *part = metric->parts;
         part < metric->parts + MAX_METRIC_PARTS && part->table; part++) {
        if (is_time(metric) && !part_has_spans(part))
            sorted_timeline_add_weights(timeline, part);
        else
            sorted_timeline_add_rows(timeline, part);
    }
}

static const Metric *add_everything(SortedTimeline *timeline, const Query *query)
{
    const Metric *usual =
        metric_find_in(query->recordings, default_metric_name(query->recordings), NULL);
    Recording *first = query->recordings->pdata[0];
    if (usual && is_table_selected(query, first, query_part_table(usual->parts, first)))
        add_metric(timeline, usual);
    sorted_timeline_add_events(timeline);
    return usual ? usual : &cpu_metric;
}

bool export_chrome(const Query *query, FILE *out, GError **error)
{
    const Metric *metric = query->metric;
    if (metric && !is_time(metric))
        return fail_metric(query, "chrome", is_time, error);
    if (!metric && !check_filter_fits(query, error))
        return false;
    g_autoptr(SortedTimeline) timeline = sorted_timeline_new(query, "");
    if (metric)
        add_metric(timeline, metric);
    else
        metric = add_everything(timeline, query);
    if (!sorted_timeline_succeeded(timeline, error))
        return false;

    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) stack = g_string_new(NULL);
    g_autoptr(GArray) open_calls = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GString) call_start = g_string_new(NULL);
    g_autoptr(GPtrArray) call_ends = g_ptr_array_new_with_free_func(free_call_end);
    g_ptr_array_set_size(call_ends, (gint)timeline->catalog->functions->len);
    const char *name = metric->parts[1].table ? cpu_metric.name : metric->name;
    ChromeTrace trace = {out,
                         timeline,
                         name,
                         text,
                         stack,
                         .next_tid = 2 * FIRST_MADE_UP_ID,
                         .open_calls = open_calls,
                         .calls = calls,
                         .call_start = call_start,
                         .call_ends = call_ends};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", out);
    for (SortedRow row; sorted_timeline_next(timeline, &row) && !ferror(out);) {
        if (!trace.track || !trace.thread || row.thread != trace.thread || row.track != trace.track)
            turn_to(&trace, &row);
        if (row.track->kind == ROWS_SAMPLES)
            put_sample(&trace, &row);
        else
            put_row(&trace, &row);
        if (text->len >= WRITE_BYTES)
            write_out_text(text, out);
    }
    end_calls(&trace);
    write_out_text(text, out);
    fputs("\n]}\n", out);
    return sorted_timeline_succeeded(timeline, error);
}
