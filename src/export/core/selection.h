/* What goes into a format that has room for several metrics or tables. */
#pragma once

#include "query/query.h"

/* Returns the query's metric, or else each one that has stacks in any of its recordings, with the
 * default first. Those that the filter does not fit are left out; it fails if none is left. */
GPtrArray *selected_metrics(const Query *query, GError **error);

/* As query_visit_part for each part, but reads nothing if the recording lacks the metric. The
 * visitor's context is a PartVisit, and the events have all columns of the part's table. */
typedef struct PartVisit {
    void *context;
    Recording *recording;
    const Table *table;
} PartVisit;

void visit_selected(const Query *query, const Metric *metric, Recording *recording,
                    EventVisitor *visit, void *context);

/* Whether the filter can be applied to the table. If not, warns that the table is left out. */
bool is_table_selected(const Query *query, Recording *recording, const Table *table);

/* Fails with the filter's own complaint unless it fits some table of events in some recording. */
bool check_filter_fits(const Query *query, GError **error);

/* Whether rows of the table are events, to which a filter applies, and not facts about the run. */
bool is_event_table(const Table *table);

/* Fails as misuse because `format` cannot hold the query's metric, and lists those that it can. */
bool fail_metric(const Query *query, const char *format, bool (*holds)(const Metric *metric),
                 GError **error);
