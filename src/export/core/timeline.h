/* Gathers weights and rows from the recordings, and gives them back a thread at a time, in order of
 * time. The formats that draw time start from it. */
#pragma once

#include "export/core/catalog.h"
#include "query/query.h"

/* A thread; or a process, for what belongs to none of its threads. */
typedef struct Strand {
    Recording *recording;
    uint32_t process;
    uint32_t thread;
    uint32_t shown_pid; /* the kernel's, unless another run has taken that */
} Strand;

typedef enum TrackKind {
    TRACK_WEIGHTS,  /* the events of a metric */
    TRACK_ZONES,    /* spans that nest */
    TRACK_SPANS,    /* spans that may overlap */
    TRACK_SUMS,     /* sums of spans, each from somewhere after its time */
    TRACK_INSTANTS, /* rows with no length */
    TRACK_LEVELS,   /* values that hold until the next of their name */
} TrackKind;

typedef struct Track {
    TrackKind kind;
    const Table *table;
    const char *name;
    uint64_t fields; /* a COLUMN_BIT for each column that is among its moments' fields */
} Track;

typedef struct Moment {
    const Strand *strand;
    const Track *track;
    uint64_t time;   /* since the earliest recording began */
    uint64_t weight; /* of a span, its length */
    uint32_t call;   /* in the catalog, or 0 for no stack */
    const char *name;
    const char *fields; /* the members of a JSON object; a level has one, "value" */
} Moment;

typedef struct Timeline {
    Catalog *catalog;
    GPtrArray *tracks;
    uint64_t realtime_ns; /* of time 0 */
    const char *key_prefix;

    const Query *query;
    struct Sorter *sorter;
    GPtrArray *strands;
    IdMap strand_ids;
    IdMap shown_pids;
    GHashTable *taken_pids;
    GString *fields;
} Timeline;

/* Ids from here up are above any that the kernel gives. */
enum { FIRST_MADE_UP_ID = 1 << 22 };

/* `key_prefix` goes before the key of each field. */
Timeline *timeline_new(const Query *query, const char *key_prefix);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* Each adds from all of the recordings that have the part's table. */
void timeline_add_weights(Timeline *timeline, const MetricPart *part);
void timeline_add_rows(Timeline *timeline, const MetricPart *part);

/* Adds the spans, instants and levels of every table that the filter fits. */
void timeline_add_events(Timeline *timeline);

/* Gives moments by strand, then by track, then by time; the text is valid until the next call.
 * All weights are on one track, which comes first. */
bool timeline_next(Timeline *timeline, Moment *moment);

/* Call it after the last moment. */
bool timeline_succeeded(const Timeline *timeline, GError **error);

const char *strand_thread_name(const Strand *strand);

/* With several recordings, it has the origin too. Free it with g_free. */
char *strand_process_name(const Timeline *timeline, const Strand *strand);
