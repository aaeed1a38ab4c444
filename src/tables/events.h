/* The tables that kymo.h fills, besides those that the program declares. */
#pragma once

#include "tables/schema.h"

/* Each of these tables starts with these columns, and so does each of a program's events. */
enum { EVENT_TIME_COLUMN, EVENT_PROCESS_COLUMN, EVENT_THREAD_COLUMN, EVENT_FIRST_FIELD };
extern const Column event_columns[EVENT_FIRST_FIELD];

#define EVENT_COLUMNS(when)                                                    \
    [EVENT_TIME_COLUMN] = {"time", COLUMN_TIME, "ns", when},                   \
    [EVENT_PROCESS_COLUMN] = {"process", COLUMN_U32, "", "Id of the process"}, \
    [EVENT_THREAD_COLUMN] = {"thread", COLUMN_U32, "", "Id of the thread"}

enum { ZONE_NAME = EVENT_FIRST_FIELD, ZONE_DURATION, ZONE_SELF, ZONE_DEPTH, ZONE_UNFINISHED };
extern const Table zones_table;

/* A zone gets its row when it ends, which is too late for one who watches. These rows have
 * ZONE_NAME, ZONE_DURATION and the depth. */
extern const Table open_zones_table;

/* The traced calls that were too brief for rows of their own. These rows have ZONE_NAME, a mean ZONE_DURATION and
 * a sum of ZONE_SELF. */
enum { ZONE_SUM_COUNT = ZONE_SELF + 1, ZONE_SUM_TOTAL };
extern const Table zone_sums_table;

enum { MARK_NAME = EVENT_FIRST_FIELD };
extern const Table marks_table;

enum { GAUGE_NAME = EVENT_FIRST_FIELD, GAUGE_VALUE };
extern const Table gauges_table;

enum { LABEL_ADDRESS = EVENT_FIRST_FIELD, LABEL_TEXT };
extern const Table labels_table;

enum {
    USAGE_NAME = EVENT_FIRST_FIELD,
    USAGE_USER,
    USAGE_SYSTEM,
    USAGE_PEAK_MEMORY,
    USAGE_FAULTS,
    USAGE_SWITCHES,
};
extern const Table usage_table;

enum { DECLARATION_EVENT, DECLARATION_KIND, DECLARATION_KIND_DOC };
extern const Table declarations_table;
