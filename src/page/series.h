/* A series is a table's rows under one of its stack columns, with the measures that the page needs
 * of them. There is one for each part of a metric, and for each table that the timeline draws. */
#pragma once

#include "page/parts.h"

enum { MAX_MEASURES = 32 };

/* Where the timeline draws a series. A thread has one lane of states, and one for each other series. */
typedef enum PageLane { LANE_NONE, LANE_STATES, LANE_SPANS, LANE_INSTANTS } PageLane;

typedef struct Series {
    const Table *table;
    const char *stack; /* or NULL */
    PageLane lane;
    /* Each gives a weight and a selector. The first counts rows. */
    MetricPart measures[MAX_MEASURES];
    size_t measure_count;
    size_t duration; /* indexes into the measures; MAX_MEASURES for none */
    size_t stretch;
} Series;

/* Reads the series from every recording, and returns it as the page has it. */
json_t *series_pack(const Series *series, Payload *payload, const Query *query, PageIndex *index);
