/* A question to some recordings, and the weighted events that answer it. */
#pragma once

#include "query/metric.h"
#include "query/scan.h"

typedef struct Query {
    GPtrArray *recordings;
    const Metric *metric;
} Query;

/* Fails if a recording lacks the metric, which would otherwise read as a silent zero. */
bool query_check(const Query *query, GError **error);

/* Fails if a recording lacks the table. `remedy` says how to get one that has it. */
bool query_check_table(const Query *query, const Table *table, const char *remedy, GError **error);

/* As scan_open, but gives only the rows that the query's filter selects. */
Scan *query_scan(const Query *query, Recording *recording, const Table *table, uint64_t wanted);

/* Returns the warnings of all of the recordings, as strings. Call it after reading them. */
GPtrArray *query_warnings(const Query *query);

/* A batch of events. One that the query leaves out has a weight of 0. */
typedef struct Events {
    size_t count;
    const uint64_t *weight;
    const uint64_t *stack;
    const uint64_t *process; /* 0 where the table has no such column */
    const uint64_t *thread;
} Events;

/* Which members of Events the visitor reads, besides the weight. The others may hold anything. */
typedef enum EventFields { EVENT_STACK = 1, EVENT_OWNER = 2 } EventFields;

typedef void EventVisitor(void *context, const Events *events);

void query_visit(const Query *query, Recording *recording, EventFields fields, EventVisitor *visit,
                 void *context);
