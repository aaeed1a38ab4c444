/* Routes a run's rows to its files, and decides when each begins and ends. */
#include "record/output/series.h"

#include "base/clock.h"
#include "format/notes.h"
#include "record/output/part.h"
#include "tables/run.h"
#include "util/failure.h"

#include <inttypes.h>

#define WORK_NS (3 * NS_PER_MS) /* between two drains */
#define SEALING_REST_NS (10 * NS_PER_MS)
#define MIN_DUMP_GAP_NS (100 * NS_PER_MS)
#define MAX_NAMING_NS (60 * NS_PER_SECOND)

/* The window is forgotten a slice at a time, and so is longer by up to one of them. */
enum { SLICES_PER_WINDOW = 20 };

struct FileSeries {
    const RecordOptions *options;
    char *pattern;
    char *last_pattern; /* for the file that ends the run */
    char *run_id;
    int pid;
    Writer *writer;
    StackDictionary *dictionary;
    CarriedRows *carried; /* at the start of the backlog, or without one at the present */
    Backlog *backlog;     /* under --last */
    Part *current;        /* under --rotate */
    GQueue closing;       /* of Part, oldest first */
    unsigned part_count;
    uint64_t start_time;
    Moment moved_to;
    uint64_t rotation_ns; /* the recorded time at which the next file is due */
    bool wants_dump;
    uint64_t dump_time;
    unsigned failure_count;
    GError *first_failure;
};

static void take_rows(void *context, const Batch *batch)
{
    FileSeries *series = context;
    if (stack_dictionary_take(series->dictionary, batch->table, batch->rows))
        return;
    if (series->backlog) {
        backlog_take_rows(series->backlog, batch);
        return;
    }
    if (table_is_standing(batch->table))
        carried_rows_take(series->carried, batch);
    part_writer_take(series->current->part_writer, batch);
}

static void take_watermark(void *context, uint64_t watermark, const StringSet *brief)
{
    FileSeries *series = context;
    if (series->backlog) {
        backlog_take_watermark(series->backlog, watermark, brief);
        return;
    }
    part_writer_catch_up(series->current->part_writer);
    writer_flush(series->current->writer, watermark);
}

static Part *begin_part(FileSeries *series, const char *pattern, Moment start, uint64_t name_time)
{
    uint64_t realtime_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - name_time);
    Part *part =
        part_open(series->options, pattern, name_facts(series->options, series->pid, realtime_ns),
                  start, series->writer, series->dictionary, series->carried);
    note_setting(part->writer, RUN_ID_SETTING, "%s", series->run_id);
    note_setting(part->writer, "part", "%u", ++series->part_count);
    return part;
}

FileSeries *series_open(const RecordOptions *options, GError **error)
{
    g_autofree char *pattern = name_pattern(options, true, error);
    if (!pattern)
        return NULL;
    Moment start = {clock_now_ns()};
    FileSeries *series = g_new(FileSeries, 1);
    *series = (FileSeries){
        .options = options,
        .pattern = g_steal_pointer(&pattern),
        .last_pattern = name_pattern(options, options->rotate_ns, NULL),
        .run_id = g_uuid_string_random(),
        .writer = writer_new_diverted((RowSink){take_rows, take_watermark, series}),
        .dictionary = stack_dictionary_new(),
        .carried = carried_rows_new(),
        .start_time = start.time,
        .moved_to = start,
        .rotation_ns = options->rotate_ns,
    };
    series->current = begin_part(series, series->last_pattern, start, start.time);
    if (series->current->failure) {
        g_propagate_error(error, g_steal_pointer(&series->current->failure));
        series_free(series);
        return NULL;
    }
    if (options->last_ns) {
        /* It was opened only to learn that it can be, while that is still of use. */
        g_clear_pointer(&series->current, part_free);
        series->part_count = 0;
        series->backlog =
            backlog_new(options->last_ns, options->last_bytes, start, series->carried);
    }
    return series;
}

void series_free(FileSeries *series)
{
    g_queue_clear_full(&series->closing, (GDestroyNotify)part_free);
    g_clear_pointer(&series->current, part_free);
    g_clear_pointer(&series->backlog, backlog_free);
    carried_rows_free(series->carried);
    stack_dictionary_free(series->dictionary);
    writer_free(series->writer);
    g_clear_error(&series->first_failure);
    g_free(series->pattern);
    g_free(series->last_pattern);
    g_free(series->run_id);
    g_free(series);
}

Writer *series_writer(const FileSeries *series)
{
    return series->writer;
}

void series_start(FileSeries *series, int pid)
{
    series->pid = pid;
    if (!series->current)
        return;
    g_snprintf(series->current->facts.pid, sizeof series->current->facts.pid, "%d", pid);
    part_commit(series->current);
}

void series_ask_for_dump(FileSeries *series)
{
    series->wants_dump = series->backlog;
}

static bool can_dump(const FileSeries *series)
{
    return series->wants_dump && !series->closing.length &&
           clock_now_ns() >= series->dump_time + MIN_DUMP_GAP_NS;
}

bool series_is_due(const FileSeries *series, Moment now)
{
    if (!series->backlog)
        return now.recorded_ns >= series->rotation_ns;
    return can_dump(series) || now.recorded_ns - series->moved_to.recorded_ns >=
                                   series->options->last_ns / SLICES_PER_WINDOW;
}

static void end_part(FileSeries *series, Part *part, Moment end, bool is_last)
{
    const RecordOptions *options = series->options;
    part->end = end;
    g_queue_push_tail(&series->closing, part);
    bool is_whole = is_last && part->start.time == series->start_time;
    if (!is_whole && options->heap_interval_bytes)
        note_warning(part->writer,
                     "this file is a part of a longer run, so its heap has only the blocks that "
                     "were allocated in that part, and any that outlived it count as leaks; record "
                     "without --rotate and --last to find true leaks");
}

static void dump(FileSeries *series, Moment now, bool is_last)
{
    const RecordOptions *options = series->options;
    Moment start = backlog_start(series->backlog);
    series->dump_time = clock_now_ns();
    Part *part = begin_part(series, is_last ? series->last_pattern : series->pattern, start,
                            series->dump_time);
    part->replay = replay_new(series->backlog);
    uint64_t kept_ns = now.recorded_ns - start.recorded_ns;
    if (kept_ns < MIN(options->last_ns, now.recorded_ns))
        note_warning(part->writer,
                     "only the last %.3g s were kept, and not %.3g s, as more did not fit in "
                     "%" PRIu64 " MiB; raise --last-size",
                     (double)kept_ns / NS_PER_SECOND, (double)options->last_ns / NS_PER_SECOND,
                     options->last_bytes >> 20);
    end_part(series, part, now, is_last);
    series->wants_dump = false;
}

static void rotate(FileSeries *series, Moment now)
{
    uint64_t rotate_ns = series->options->rotate_ns;
    end_part(series, series->current, now, false);
    series->current = begin_part(series, series->pattern, now, now.time);
    part_commit(series->current);
    /* Lateness does not add up, and after a long stall no file is very short. */
    series->rotation_ns = MAX(series->rotation_ns + rotate_ns, now.recorded_ns + rotate_ns / 2);
}

void series_move_to(FileSeries *series, Moment now)
{
    series->moved_to = now;
    if (series->backlog) {
        backlog_move_to(series->backlog, now);
        if (can_dump(series))
            dump(series, now, false);
        return;
    }
    carried_rows_move_to(series->carried, now.time);
    if (now.recorded_ns >= series->rotation_ns)
        rotate(series, now);
}

/* Returns whether the part has all of its rows and names, or has waited long enough. */
static bool fill(Part *part, uint64_t deadline, bool is_ending)
{
    while (part->replay && clock_now_ns() < deadline)
        if (!replay_step(part->replay, part->part_writer, part->writer))
            g_clear_pointer(&part->replay, replay_free);
    if (part->replay)
        return false;
    size_t unnamed = part_writer_catch_up(part->part_writer);
    if (unnamed && !is_ending && clock_now_ns() < part->end.time + MAX_NAMING_NS)
        return false;
    if (unnamed && !is_ending)
        note_warning(part->writer,
                     "naming fell behind, so %zu places in the code are shown as addresses; the "
                     "later files of this run will have their names",
                     unnamed);
    note_setting(part->writer, "recorded_ns", "%" PRIu64,
                 part->end.recorded_ns - part->start.recorded_ns);
    return true;
}

static void retire(FileSeries *series, bool is_last)
{
    Part *part = g_queue_pop_head(&series->closing);
    g_autofree char *glob = name_glob(part->pattern, &part->facts, series->options->rank.count);
    if (part->path && series->options->on_named)
        series->options->on_named(part->path, part->diversion);
    if (series->options->on_file)
        series->options->on_file(&(FileNews){part->path, glob,
                                             part->failure ? part->failure->message : NULL, is_last,
                                             part->read_fd});
    if (part->failure && !series->failure_count++)
        series->first_failure = g_steal_pointer(&part->failure);
    part_free(part);
}

uint64_t series_work(FileSeries *series)
{
    Part *part = g_queue_peek_head(&series->closing);
    if (part && !part->is_sealing && fill(part, clock_now_ns() + WORK_NS, false))
        part_seal(part);
    if (part && !part->is_sealing && part->replay)
        return 0;
    if (part && part_is_sealed(part, false))
        retire(series, false);
    return series->closing.length || series->wants_dump ? SEALING_REST_NS : UINT64_MAX;
}

uint64_t series_horizon(const FileSeries *series)
{
    const Part *dump = series->closing.head ? series->closing.head->data : NULL;
    if (dump && dump->replay)
        return dump->start.time;
    return series->backlog ? backlog_start(series->backlog).time : series->current->start.time;
}

bool series_has_forgotten(const FileSeries *series)
{
    return series->backlog && backlog_start(series->backlog).time != series->start_time;
}

bool series_finish(FileSeries *series, Moment end, GError **error)
{
    writer_flush(series->writer, end.time);
    if (series->backlog) {
        backlog_move_to(series->backlog, end);
        dump(series, end, true);
    } else {
        end_part(series, g_steal_pointer(&series->current), end, true);
    }
    for (Part *part; (part = g_queue_peek_head(&series->closing));) {
        if (!part->is_sealing && fill(part, UINT64_MAX, true))
            part_seal(part);
        part_is_sealed(part, true);
        retire(series, series->closing.length == 1);
    }
    return !series->failure_count ||
           fail(error,
                "%u of the run's %u files had trouble, and the program ran on; the first: %s",
                series->failure_count, series->part_count, series->first_failure->message);
}
