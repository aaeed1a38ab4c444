/* Feeds each window's rows to the figures that `watch` shows. */
#include "views/pipeline/watch.h"

#include "query/row_cursor.h"
#include "query/scan/growing.h"
#include "query/scan/run_facts.h"
#include "tables/cpu.h"
#include "tables/resources.h"
#include "tables/run.h"
#include "util/secrets/command_line.h"
#include "views/pipeline/pipeline.h"

#include <math.h>

enum { SAMPLES, RESOURCES, PROCESSES, CURSOR_COUNT };
enum { DEVIATION_WINDOWS = 10 };

struct Watch {
    WatchRequest request;
    Growing growing;
    RowCursor cursors[CURSOR_COUNT];
    Pipeline *pipeline;
    uint64_t start; /* of the next window */
    bool expects_no_more;
    bool has_ended;
    GError *failure;
    GHashTable *failed_series;

    GHashTable *weights;   /* of this window, by the frame at the end of the stack */
    GHashTable *residents; /* bytes, by process */
    uint64_t resident_bytes;
    uint64_t most_resident_bytes; /* in this window */
};

void watch_window_free(WatchWindow *window)
{
    result_free(window->functions);
    result_free(window->streams);
    g_ptr_array_unref(window->bottlenecks);
    g_array_unref(window->values);
    g_free(window);
}

Watch *watch_open(const char *path, WatchRequest request, GError **error)
{
    g_autoptr(Watch) watch = g_new(Watch, 1);
    *watch =
        (Watch){request, .cursors = {{&samples_table}, {&resources_table}, {&process_events_table}},
                .failed_series = g_hash_table_new(NULL, NULL),
                .weights = g_hash_table_new(NULL, NULL), .residents = g_hash_table_new(NULL, NULL)};
    if (!growing_open(&watch->growing, path, error))
        return NULL;
    Recording *recording = watch->growing.recording;
    watch->pipeline = pipeline_new(recording, NULL, request.interval_ns / DEVIATION_WINDOWS);
    /* Without its header, the file's first watermark is the nearest thing to its start. */
    if (recording->file->header_is_damaged)
        growing_read_until(&watch->growing, 1);
    watch->start = MAX(recording_start(recording), recording->file->watermark);
    return g_steal_pointer(&watch);
}

void watch_close(Watch *watch)
{
    row_cursors_clear(WITH_COUNT(watch->cursors));
    g_clear_pointer(&watch->pipeline, pipeline_free);
    growing_close(&watch->growing);
    g_clear_error(&watch->failure);
    g_hash_table_unref(watch->failed_series);
    g_hash_table_unref(watch->weights);
    g_hash_table_unref(watch->residents);
    g_free(watch);
}

static uint64_t number_in(GHashTable *table, const void *key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(table, key));
}

static void set_resident(Watch *watch, uint64_t process, uint64_t bytes)
{
    void *key = GSIZE_TO_POINTER(process);
    watch->resident_bytes += bytes - number_in(watch->residents, key);
    watch->most_resident_bytes = MAX(watch->most_resident_bytes, watch->resident_bytes);
    if (bytes)
        g_hash_table_insert(watch->residents, key, GSIZE_TO_POINTER(bytes));
    else
        g_hash_table_remove(watch->residents, key);
}

static void take_row(void *context, size_t table, const uint64_t *row)
{
    Watch *watch = context;
    if (table == SAMPLES) {
        void *leaf = GUINT_TO_POINTER(
            stack_leaf(&(FrameStyle){0}, watch->growing.recording, row[SAMPLE_STACK]));
        g_hash_table_insert(watch->weights, leaf,
                            GSIZE_TO_POINTER(number_in(watch->weights, leaf) + row[SAMPLE_WEIGHT]));
    } else if (table == RESOURCES) {
        set_resident(watch, row[RESOURCE_PROCESS],
                     row[RESOURCE_READING] == READING_INTERVAL ? row[RESOURCE_RESIDENT] : 0);
    } else if (row[PROCESS_EVENT_CHANGE] == TASK_END) {
        set_resident(watch, row[PROCESS_EVENT_PROCESS], 0);
    }
}

static Result *list_functions(Watch *watch)
{
    static const ResultColumn columns[] = {
        [WATCHED_FUNCTION] = {"function", CELL_TEXT},
        [WATCHED_IMAGE] = {"image", CELL_TEXT, .look = LOOK_MINOR},
        [WATCHED_SELF] = {"self", CELL_INTEGER, "ns", LOOK_SHARE | LOOK_BAR},
    };
    g_autoptr(Result) frames = result_new(WITH_COUNT(columns));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, watch->weights);
    for (void *frame, *weight; g_hash_table_iter_next(&iterator, &frame, &weight);) {
        FrameName name =
            frame_innermost(&(FrameStyle){0}, watch->growing.recording, GPOINTER_TO_UINT(frame));
        result_add_row(frames, (Cell[]){cell_text(name.function), cell_text(name.image),
                                        cell_count(GPOINTER_TO_SIZE(weight))});
    }
    g_hash_table_remove_all(watch->weights);
    result_sort(frames, (size_t[]){WATCHED_FUNCTION, WATCHED_IMAGE}, 2);
    /* A result holds each text once, so equal text has equal pointers. */
    Cell *cells = (Cell *)(void *)frames->cells->data;
    size_t count = 0;
    for (size_t row = 0; row < result_row_count(frames); row++) {
        const Cell *next = result_row(frames, row);
        Cell *last = cells + (MAX(count, 1) - 1) * G_N_ELEMENTS(columns);
        frames->whole += (uint64_t)next[WATCHED_SELF].integer;
        if (count && last[WATCHED_FUNCTION].text == next[WATCHED_FUNCTION].text &&
            last[WATCHED_IMAGE].text == next[WATCHED_IMAGE].text)
            last[WATCHED_SELF].integer += next[WATCHED_SELF].integer;
        else
            memmove(cells + count++ * G_N_ELEMENTS(columns), next,
                    G_N_ELEMENTS(columns) * sizeof *next);
    }
    g_array_set_size(frames->cells, (guint)(count * G_N_ELEMENTS(columns)));
    result_sort(frames, (size_t[]){WATCHED_SELF}, 1);
    Result *top = result_new(WITH_COUNT(columns));
    top->whole = frames->whole;
    for (size_t row = 0; row < MIN(count, watch->request.function_count); row++)
        result_add_row(top, result_row(frames, row));
    return top;
}

static void add_pipeline(Watch *watch, WatchWindow *window, uint64_t end)
{
    Recording *recording = watch->growing.recording;
    pipeline_reset_sums(watch->pipeline);
    pipeline_read_until(watch->pipeline, end);
    g_autoptr(GPtrArray) stages = pipeline_judge(watch->pipeline);
    pipeline_streams_add(window->streams, recording, stages);
    for (guint i = 0; i < stages->len; i++) {
        const Stage *stage = stages->pdata[i];
        if (stage->is_bottleneck)
            g_ptr_array_add(window->bottlenecks, (void *)stage->name);
    }
}

static void add_series(Watch *watch, WatchWindow *window, SeriesWindow span)
{
    Recording *recording = watch->growing.recording;
    for (guint i = 0; i < watch->request.series->len; i++) {
        TimeSeries *series = watch->request.series->pdata[i];
        g_autoptr(GError) error = NULL;
        WatchedValue value = {series, NAN};
        if (!g_hash_table_contains(watch->failed_series, series))
            value.value = time_series_advance(series, recording, span, &error);
        if (span.is_last && !error)
            time_series_check(series, recording, &error);
        g_array_append_val(window->values, value);
        if (error)
            g_hash_table_add(watch->failed_series, series);
        if (error && !watch->failure)
            watch->failure = g_steal_pointer(&error);
    }
}

static WatchWindow *read_window(Watch *watch, SeriesWindow span)
{
    Recording *recording = watch->growing.recording;
    uint64_t end = span.is_last ? UINT64_MAX : span.end;
    watch->most_resident_bytes = watch->resident_bytes;
    row_cursors_read(WITH_COUNT(watch->cursors), recording, end, take_row, watch);
    WatchWindow *window = g_new(WatchWindow, 1);
    *window = (WatchWindow){span.start - recording_start(recording),
                            span.end - span.start,
                            NAN,
                            watch->most_resident_bytes ? (double)watch->most_resident_bytes : NAN,
                            list_functions(watch),
                            pipeline_streams_new(),
                            g_ptr_array_new(),
                            g_array_new(false, false, sizeof(WatchedValue))};
    const StoredTable *samples = recording_table(recording, samples_table.name);
    if (samples && samples->row_count)
        window->cpu_ns = (double)window->functions->whole;
    add_pipeline(watch, window, end);
    add_series(watch, window, span);
    return window;
}

WatchWindow *watch_next(Watch *watch)
{
    const Recording *recording = watch->growing.recording;
    uint64_t length_ns = watch->request.interval_ns;
    SeriesWindow span = {watch->start, watch->start + length_ns, length_ns};
    if (watch->has_ended)
        return NULL;
    bool is_whole = growing_read_until(&watch->growing, span.end);
    if (!is_whole && !watch->expects_no_more)
        return NULL;
    span.is_last = (recording->is_complete || !is_whole) && recording->end_time <= span.end;
    if (span.is_last) {
        span.end = MAX(recording->end_time, span.start);
        recording_end_index(watch->growing.recording);
    }
    watch->start = span.end;
    watch->has_ended = span.is_last;
    return read_window(watch, span);
}

void watch_expect_no_more(Watch *watch)
{
    watch->expects_no_more = true;
}

bool watch_is_abandoned(const Watch *watch)
{
    return growing_is_abandoned(&watch->growing);
}

bool watch_has_ended(const Watch *watch)
{
    return watch->has_ended;
}

const char *watch_subject(Watch *watch)
{
    const char *command = recording_setting(watch->growing.recording, "command");
    /* A file that is read as it grows has not had its secrets masked. */
    g_autofree char *masked = command ? mask_secrets(command) : NULL;
    return masked ? g_intern_string(masked) : watch->growing.recording->path;
}

GPtrArray *watch_warnings(Watch *watch)
{
    return recording_all_warnings(watch->growing.recording);
}

const GError *watch_failure(const Watch *watch)
{
    return watch->failure;
}
