/* Sorts the rows of a timeline for the formats that draw time: a thread at a time, in order of time,
 * with their stacks in a catalog and their fields as JSON. */
#pragma once

#include "export/core/catalog.h"
#include "query/query.h"

/* A thread; or a process, for what belongs to none of its threads. */
typedef struct ShownThread {
    Recording *recording;
    uint32_t process_id;
    uint32_t thread_id;
    uint32_t shown_pid; /* the kernel's, unless another run has taken that */
} ShownThread;

/* The rows of one table; or, with the kind ROWS_SAMPLES and no table, the weights of a metric. */
typedef struct Track {
    RowKind kind;
    bool has_sums; /* its rows are sums of brief spans, each from somewhere after its time */
    const Table *table;
    const char *name;
    uint64_t fields; /* a COLUMN_BIT for each column that is among its rows' fields */
} Track;

typedef struct SortedRow {
    const ShownThread *thread;
    const Track *track;
    uint64_t time;   /* since the earliest recording began */
    uint64_t weight; /* of a span, its length */
    uint32_t call;   /* in the catalog, or 0 for no stack */
    const char *name;
    const char *fields; /* the members of a JSON object; a level has one, "value" */
} SortedRow;

typedef struct SortedTimeline {
    Catalog *catalog;
    GPtrArray *tracks;
    uint64_t realtime_ns; /* of time 0 */
    const char *key_prefix;

    const Query *query;
    struct Sorter *sorter;
    GPtrArray *threads;
    IdMap thread_ids;
    IdMap shown_pids;
    GHashTable *taken_pids;
    GString *fields;
} SortedTimeline;

/* Ids from here up are above any that the kernel gives. */
enum { FIRST_MADE_UP_ID = 1 << 22 };

/* `key_prefix` goes before the key of each field. */
SortedTimeline *sorted_timeline_new(const Query *query, const char *key_prefix);
void sorted_timeline_free(SortedTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SortedTimeline, sorted_timeline_free)

/* Each adds from all of the recordings that have the part's table. */
void sorted_timeline_add_weights(SortedTimeline *timeline, const MetricPart *part);
void sorted_timeline_add_rows(SortedTimeline *timeline, const MetricPart *part);

/* Adds the spans, instants and levels of every table that the filter fits. */
void sorted_timeline_add_events(SortedTimeline *timeline);

/* Gives rows by thread, then by track, then by time; the text is valid until the next call.
 * All weights are on one track, which comes first. */
bool sorted_timeline_next(SortedTimeline *timeline, SortedRow *row);

/* Call it after the last row. */
bool sorted_timeline_succeeded(const SortedTimeline *timeline, GError **error);

const char *shown_thread_name(const ShownThread *thread);

/* With several recordings, it has the origin too. Free it with g_free. */
char *shown_process_name(const SortedTimeline *timeline, const ShownThread *thread);
