/* A question to some recordings, and the weighted events that answer it. */
#pragma once

#include "query/filter/filter.h"
#include "query/scan/scan.h"
#include "tables/built_in.h"

typedef struct Query {
    GPtrArray *recordings;
    const Metric *metric;
    Filter *filter; /* or NULL */
    FrameStyle style;
} Query;

/* Fails if a recording lacks the metric, which would otherwise read as a silent zero. */
bool query_check(const Query *query, GError **error);

/* Fails if the filter did not fit a table that was read, or could not be worked out for a row.
 * Call it after reading, and before showing anything. */
bool query_succeeded(const Query *query, GError **error);

/* Fails if a recording lacks the table. `remedy` says how to get one that has it. */
bool query_check_table(const Query *query, const Table *table, const char *remedy, GError **error);

/* Whether the filter can be applied to the table. Asking is no failure. */
bool query_fits(const Query *query, Recording *recording, const Table *table);

/* As scan_open, but gives only the rows that the query's filter selects. Spans are not clipped. */
Scan *query_scan(const Query *query, Recording *recording, const Table *table, uint64_t wanted);

/* Gives the rows of kymo_heap_sizes as they would be with only the blocks that the filter selects. */
Scan *query_scan_heap_sizes(const Query *query, Recording *recording);

/* Returns the warnings of all of the recordings, as strings. Call it after reading them. */
GPtrArray *query_warnings(const Query *query);

/* A batch of events. One that the query leaves out has a weight of 0. A span is clipped to the query's
 * range, in all but `rows`. */
typedef struct Events {
    size_t count;
    const uint64_t *weight;
    const uint64_t *stack;
    const uint64_t *process; /* 0 where the table has no such column */
    const uint64_t *thread;
    const uint64_t *time;    /* 0 where the table has none */
    bool are_spans;          /* each lasts from its time for as long as its weight */
    const uint64_t *stretch; /* where it is not 0, the weight is spread over this much time */
    const RowBuffer *rows;
} Events;

/* Which members of Events the visitor reads, besides the weight. The others may hold anything. */
typedef enum EventFields { EVENT_STACK = 1, EVENT_OWNER = 2, EVENT_TIME = 4 } EventFields;

typedef void EventVisitor(void *context, const Events *events);

void query_visit(const Query *query, Recording *recording, EventFields fields, EventVisitor *visit,
                 void *context);

/* Returns the part's table as this recording declares it, since a program's events can change. */
const Table *query_part_table(const MetricPart *part, const Recording *recording);

/* Visits one part of the metric. The events' rows also have the columns in `wanted`. */
void query_visit_part(const Query *query, Recording *recording, const MetricPart *part,
                      EventFields fields, uint64_t wanted, EventVisitor *visit, void *context);

/* Returns the weight of each of the recording's stacks, by id. Free it with g_free. */
uint64_t *query_stack_weights(const Query *query, Recording *recording);
