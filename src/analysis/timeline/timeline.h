/* The one model of a timeline: which tables are drawn, and where each row lies and what it is
 * called. It follows the tables' shapes, and streams. The page and the exports draw what it gives. */
#pragma once

#include "query/query.h"

/* Text lives as long as the recording. */
typedef struct TimelineRow {
    Extent extent; /* all of it; the three below are clipped to the query's range */
    uint64_t time; /* its start or its end, as its table has it; 0 if that has none */
    uint64_t start;
    uint64_t length;
    uint32_t process;
    uint32_t thread; /* 0 for a level, which belongs to its process */
    uint64_t stack;
    const char *name;
    const char *object; /* what it worked on, if its table tells; or else its name */
    bool is_sum;        /* of brief spans, which lie somewhere after its start */
    uint64_t level;     /* from timeline_visit_levels: as the level's column holds it */
    uint64_t weight;    /* in the part that is read; never 0 */

    const RowBuffer *rows; /* all that the table has of it */
    size_t index;
} TimelineRow;

typedef void TimelineVisitor(void *context, const TimelineRow *row);

/* Whether the table's own rows are drawn, as instants, spans or levels. */
bool timeline_draws(const Table *table);

/* Returns the heading of the table's lane. Free it with g_free. */
char *timeline_title(const Table *table);

/* Returns the part that counts each row of the table once, on its usual stack. */
MetricPart timeline_part(const Table *table);

/* Returns a COLUMN_BIT for each column that tells more than a TimelineRow does. */
uint64_t timeline_other_columns(const Table *table, const char *stack);

/* Visits the rows of the part that the query selects, in no fixed order. `rows` also has the columns
 * in `wanted`. A recording that lacks the table has no rows. */
void timeline_visit(const Query *query, Recording *recording, const MetricPart *part,
                    uint64_t wanted, TimelineVisitor *visit, void *context);

/* Visits each change of a table of levels, which must be as the recording declares it. */
void timeline_visit_levels(const Query *query, Recording *recording, const Table *table,
                           TimelineVisitor *visit, void *context);
