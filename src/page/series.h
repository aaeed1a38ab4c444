/* A series is a table's rows under one of its stack columns, with the measures that the page needs
 * of them. It is found from the metrics and from the table's columns, so a new table needs no code. */
#pragma once

#include "page/parts.h"

enum { MAX_MEASURES = 32 };

/* What the timeline makes of a series. */
typedef enum Lane { LANE_NONE, LANE_RUNNING, LANE_WAITS, LANE_SPANS, LANE_MARKS } Lane;

typedef struct Series {
    const Table *table;
    const char *stack; /* or NULL */
    Lane lane;
    /* Each gives a weight and a selector. The first counts rows. */
    MetricPart measures[MAX_MEASURES];
    size_t measure_count;
    size_t duration; /* indexes into the measures; MAX_MEASURES for none */
    size_t stretch;
} Series;

/* Reads the series from every recording, and returns it as the page has it. */
json_t *series_pack(const Series *series, Payload *payload, const Query *query, PageIndex *index);
