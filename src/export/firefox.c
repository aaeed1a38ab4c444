/* The Firefox Profiler's processed format: each thread's samples, of one metric, and markers. */
#include "export/firefox.h"

#include "export/core/exporter.h"
#include "export/core/text.h"
#include "query/scan/owners.h"
#include "tables/cpu.h"

#include <inttypes.h>

enum { MILLISECOND_DECIMALS = 6 };
enum { SAMPLES_STACK, SAMPLES_TIME, SAMPLES_WEIGHT, SAMPLES_CPU_TIME };
enum { MARKER_NAME, MARKER_START, MARKER_END, MARKER_PHASE, MARKER_CATEGORY, MARKER_DATA };

typedef struct FirefoxThreads {
    Firefox *firefox;
    bool is_time;
    bool is_cpu; /* the profiler draws how busy each thread was from that */
    const char *weight_type;
    GHashTable *tids; /* of which no two may be the same */
    const ShownThread *thread;
    bool is_at_markers;
} FirefoxThreads;

static void append_time(GString *out, uint64_t ns)
{
    append_decimal(out, ns, MILLISECOND_DECIMALS);
}

static void begin_thread(FirefoxThreads *threads, const ShownThread *thread)
{
    Firefox *firefox = threads->firefox;
    uint64_t tid = recording_thread(thread->recording, thread->thread_id)->system_id;
    bool is_main =
        tid && tid == recording_process(thread->recording, thread->process_id)->system_id;
    g_autofree char *process = shown_process_name(firefox->timeline, thread);
    GString *text = g_string_append(firefox->text, threads->thread ? ",\n" : "\n");
    append_json_text(g_string_append(text, "{\"name\":"), shown_thread_name(thread));
    append_json_text(g_string_append(text, ",\"processName\":"), process);
    if (g_hash_table_contains(threads->tids, GSIZE_TO_POINTER(tid)))
        tid = FIRST_MADE_UP_ID + g_hash_table_size(threads->tids);
    g_hash_table_add(threads->tids, GSIZE_TO_POINTER(tid));
    g_string_append_printf(text,
                           ",\"pid\":\"%u\",\"tid\":%" PRIu64 ",\"isMainThread\":%s,"
                           "\"processType\":\"default\",\"processStartupTime\":0,"
                           "\"processShutdownTime\":null,\"registerTime\":0,"
                           "\"unregisterTime\":null,\"pausedRanges\":[],",
                           thread->shown_pid, tid, is_main ? "true" : "false");
    write_out_text(text, firefox->out);
    threads->thread = thread;
    threads->is_at_markers = false;
}

static void end_samples(FirefoxThreads *threads)
{
    if (threads->is_at_markers)
        return;
    threads->is_at_markers = true;
    Firefox *firefox = threads->firefox;
    fprintf(firefox->out, "\"samples\":{\"length\":%" PRIu64 ",\"weightType\":\"%s\",",
            firefox->columns.length, threads->weight_type);
    json_columns_write(&firefox->columns,
                       threads->is_cpu ? "stack time weight threadCPUDelta" : "stack time weight",
                       firefox->out);
    fputs("},", firefox->out);
}

static void end_thread(FirefoxThreads *threads)
{
    if (!threads->thread)
        return;
    end_samples(threads);
    firefox_put_table(threads->firefox, "markers", "name startTime endTime phase category data");
    fputc('}', threads->firefox->out);
}

static void add_sample(FirefoxThreads *threads, const SortedRow *row)
{
    JsonColumns *columns = &threads->firefox->columns;
    append_unsigned(json_columns_next(columns, SAMPLES_STACK), row->call - 1);
    append_time(json_columns_next(columns, SAMPLES_TIME), row->time);
    append_decimal(json_columns_next(columns, SAMPLES_WEIGHT), row->weight,
                   threads->is_time ? MILLISECOND_DECIMALS : 0);
    if (threads->is_cpu)
        append_unsigned(json_columns_next(columns, SAMPLES_CPU_TIME), row->weight);
}

static void add_marker(Firefox *firefox, const SortedRow *row)
{
    JsonColumns *columns = &firefox->columns;
    RowKind kind = row->track->kind;
    bool is_interval = kind != ROWS_INSTANTS && kind != ROWS_LEVELS;
    append_unsigned(json_columns_next(columns, MARKER_NAME), firefox_string(firefox, row->name));
    append_time(json_columns_next(columns, MARKER_START), row->time);
    if (is_interval)
        append_time(json_columns_next(columns, MARKER_END), row->time + row->weight);
    else
        g_string_append(json_columns_next(columns, MARKER_END), "null");
    append_unsigned(json_columns_next(columns, MARKER_PHASE), is_interval);
    append_unsigned(json_columns_next(columns, MARKER_CATEGORY), CATEGORY_EVENTS);
    GString *data = g_string_append(json_columns_next(columns, MARKER_DATA), "{\"type\":");
    firefox_append_marker_type(data, row->track);
    if (*row->fields)
        g_string_append(g_string_append_c(data, ','), row->fields);
    if (row->call) {
        append_unsigned(g_string_append(data, ",\"cause\":{\"stack\":"), row->call - 1);
        append_time(g_string_append(data, ",\"time\":"), row->time);
        g_string_append_c(data, '}');
    }
    g_string_append_c(data, '}');
}

static void put_threads(Firefox *firefox, const Query *query)
{
    const char *unit = query->metric->unit;
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    bool is_time = g_str_equal(unit, "ns");
    const char *other_type = g_str_equal(unit, "bytes") ? "bytes" : "samples";
    FirefoxThreads threads = {firefox, is_time, query->metric == &cpu_metric,
                              is_time ? "tracing-ms" : other_type, tids};
    fputs("\"threads\":[", firefox->out);
    for (SortedRow row; sorted_timeline_next(firefox->timeline, &row) && !ferror(firefox->out);) {
        if (row.thread != threads.thread) {
            end_thread(&threads);
            begin_thread(&threads, row.thread);
        }
        bool has_length = is_time || row.track->kind != ROWS_SAMPLES;
        firefox->end_time = MAX(firefox->end_time, row.time + (has_length ? row.weight : 0));
        if (row.track->kind == ROWS_SAMPLES) {
            add_sample(&threads, &row);
        } else {
            end_samples(&threads);
            add_marker(firefox, &row);
        }
    }
    /* The profiler refuses a profile with no thread. */
    ShownThread nobody = {query->recordings->pdata[0]};
    if (!threads.thread)
        begin_thread(&threads, &nobody);
    end_thread(&threads);
    fputs("\n],\n", firefox->out);
}

bool export_firefox(const Query *query, FILE *out, GError **error)
{
    g_autoptr(SortedTimeline) timeline = sorted_timeline_new(query, FIELD_PREFIX);
    for (size_t i = 0; i < MAX_METRIC_PARTS && query->metric->parts[i].table; i++)
        sorted_timeline_add_weights(timeline, &query->metric->parts[i]);
    if (!sorted_timeline_succeeded(timeline, error))
        return false;
    sorted_timeline_add_events(timeline);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_autoptr(GHashTable) string_ids = g_hash_table_new(g_str_hash, g_str_equal);
    Firefox firefox = {out, timeline, .text = text, .strings = strings, .string_ids = string_ids};
    fputc('{', out);
    put_threads(&firefox, query);
    firefox_put_meta(&firefox);
    firefox_put_shared(&firefox);
    fputs("}\n", out);
    return json_columns_close(&firefox.columns, error) &&
           sorted_timeline_succeeded(timeline, error);
}
