/* The parts of a page. Each adds its members to the payload's document. */
#pragma once

#include "page/page.h"
#include "page/payload.h"
#include "query/frames/function_set.h"
#include "query/places.h"

/* Numbers the threads and stacks of all of the recordings, and keeps only those that are asked for. */
typedef struct PageIndex PageIndex;

PageIndex *page_index_new(Payload *payload, const Query *query);
void page_index_free(PageIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PageIndex, page_index_free)

/* `position` is that of a recording in the query. Each takes any id. */
uint32_t page_index_thread(PageIndex *index, guint position, uint64_t process, uint64_t thread);
uint32_t page_index_stack(PageIndex *index, guint position, uint64_t stack);

/* Notes that a stack of the page has this share of some metric. */
void page_index_weigh(PageIndex *index, uint32_t stack, double share);

/* Adds the threads, stacks, frames, functions, places, and their code. */
void page_index_finish(PageIndex *index, const PageRequest *request);

json_t *page_pack_functions(Payload *payload, const FunctionSet *functions);

/* Adds the source near `places` (of Place), and the instructions of those that have weight.
 * Returns each one's row among the instructions, plus 1, or 0. Free it with g_free. */
uint32_t *page_add_code(Payload *payload, const PageRequest *request, const GArray *places);

/* Adds the metrics, and the rows from which they and the timeline are made. */
void page_add_series(Payload *payload, const PageRequest *request, PageIndex *index);

/* Adds the charts of levels, such as resident memory. */
void page_add_gauges(Payload *payload, const Query *query);

/* The recordings that a table is of: one side of a comparison, or else all of them, as side 0. */
typedef struct PageSide {
    const PageRequest *request;
    Payload *payload;
    PageIndex *index;
    int number;
    guint first_position;
    Query query;
} PageSide;

enum { MAX_TABLE_ROWS = 5000 };

/* A view that the page shows as `kymo report` made it. */
typedef struct PageTable {
    const View *view; /* NULL for a comparison, whose new side is `side` */
    int side;
    const char *by;       /* one of its groupings, or NULL */
    const Metric *metric; /* of a comparison */
    Result *result;
    json_t *layout; /* or NULL */
} PageTable;

/* Returns an array of PageTable, which the next two add to. */
GArray *page_tables_new(void);

/* Adds the views that have rows, and that the page does not work out from its series. */
void page_add_views(GArray *tables, const PageSide *side);
void page_add_changes(GArray *tables, const PageSide sides[2]);
void page_add_tables(Payload *payload, const GArray *tables);

/* Returns NULL if the view fails or has no rows. Without a metric, it uses the view's own. */
Result *page_run_view(const PageSide *side, const View *view, const char *metric, const char *by,
                      size_t max_rows);

/* Returns the summary as HTML. Call it last, so that it has every warning. */
GString *page_summary(const PageSide *sides, size_t side_count, const GArray *tables);

/* Tells the reader of something that the page leaves out. */
void page_notice(Payload *payload, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns the length of the longest recording: at least 1 ns. */
uint64_t page_duration(const Query *query);

/* Returns a time of a recording as the page has it. */
static inline uint64_t page_time(const Recording *recording, uint64_t time)
{
    return MIN(time - MIN(time, recording_start(recording)), (uint64_t)INT64_MAX);
}
