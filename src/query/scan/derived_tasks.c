/* Folds each task's events into a row. The row is the task's last event, with its start in place
 * of the time and its end in place of the change, so one pass serves processes and threads. */
#include "query/scan/derived_tasks.h"

#include "tables/run.h"

enum { TIME = PROCESS_EVENT_TIME, ID = PROCESS_EVENT_PROCESS, CHANGE = PROCESS_EVENT_CHANGE };
_Static_assert((int)THREAD_EVENT_THREAD == ID && (int)THREAD_EVENT_CHANGE == CHANGE &&
                   (int)THREAD_ID == ID && (int)THREAD_END == CHANGE && (int)PROCESS_ID == ID &&
                   (int)PROCESS_END == CHANGE,
               "events and rows share a layout");

typedef struct Lives {
    Recording *recording;
    RowReader *events;
    GHashTable *live; /* rows, by id */
} Lives;

static void *open_lives(const DerivedTable *derived, Recording *recording)
{
    Lives *lives = g_new(Lives, 1);
    *lives = (Lives){recording, row_reader_open(recording, derived->source, ALL_COLUMNS),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return lives;
}

static void apply_event(Lives *lives, const RowBuffer *events, size_t index, RowBuffer *rows)
{
    void *id = GSIZE_TO_POINTER(events->columns[ID][index]);
    uint64_t time = events->columns[TIME][index];
    uint64_t *row = g_hash_table_lookup(lives->live, id);
    uint64_t start = row ? row[TIME] : time;
    if (!row) {
        row = g_new(uint64_t, events->column_count);
        g_hash_table_insert(lives->live, id, row);
    }
    row_buffer_get(events, index, row);
    bool has_ended = row[CHANGE] == TASK_END;
    row[TIME] = start;
    row[CHANGE] = has_ended ? time : lives->recording->end_time;
    if (has_ended) {
        row_buffer_append(rows, row);
        g_hash_table_remove(lives->live, id);
    }
}

static bool produce_lives(void *state, RowBuffer *rows)
{
    Lives *lives = state;
    const RowBuffer *events = row_reader_next(lives->events);
    for (size_t i = 0; events && i < events->count; i++)
        apply_event(lives, events, i, rows);
    if (events)
        return true;
    g_autoptr(GList) unended = g_hash_table_get_values(lives->live);
    for (GList *link = unended; link; link = link->next)
        row_buffer_append(rows, link->data);
    return false;
}

static void close_lives(void *state)
{
    Lives *lives = state;
    row_reader_close(lives->events);
    g_hash_table_unref(lives->live);
    g_free(lives);
}

const DerivedTable derived_processes = {.table = &processes_table,
                                        .source = &process_events_table,
                                        .open = open_lives,
                                        .produce = produce_lives,
                                        .close = close_lives};
const DerivedTable derived_threads = {.table = &threads_table,
                                      .source = &thread_events_table,
                                      .open = open_lives,
                                      .produce = produce_lives,
                                      .close = close_lives};
