/* The conditions that a row must meet, and their use on the rows of any table. */
#pragma once

#include "query/filter/term.h"
#include "query/scan/extent.h"
#include "query/scan/scan.h"

typedef struct Filter {
    GPtrArray *formulas; /* all must hold */
    TimeRange range;     /* a row must meet it, as extent.h says; or ALL_TIME */
    GError *failure;     /* the first that any use of it has met */
    bool was_used;
    bool has_selected; /* any row at all */
} Filter;

Filter *filter_new(void);

/* Returns a filter with the same conditions and range. `filter` may be NULL. */
Filter *filter_copy(const Filter *filter);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* Each adds a condition. `option` must outlive the filter. */
bool filter_add(Filter *filter, const char *option, const char *text, GError **error);

/* Narrows the range. `range` is A..B, where either may be left out, and a number with no unit is in seconds. */
bool filter_add_time(Filter *filter, const char *range, GError **error);

/* `who` is a name, or the kernel's ids with commas between them. */
bool filter_add_thread(Filter *filter, const char *who, GError **error);
bool filter_add_process(Filter *filter, const char *who, GError **error);

static inline TimeRange filter_range(const Filter *filter)
{
    return filter ? filter->range : ALL_TIME;
}

static inline bool filter_has_range(const Filter *filter)
{
    return filter && filter->range.last != UINT64_MAX;
}

static inline bool filter_has_conditions(const Filter *filter)
{
    return filter && filter->formulas->len;
}

static inline bool filter_is_empty(const Filter *filter)
{
    return !filter_has_conditions(filter) && !filter_has_range(filter);
}

/* Returns the bounds that the range and the conditions put on `time`, since the start of a recording. */
TimeRange filter_time_range(const Filter *filter);

/* Likewise, for the conditions alone. */
TimeRange filter_condition_range(const Filter *filter);

/* Reads "1.5ms", or "2" as seconds. */
bool parse_time_span(const char *text, uint64_t *ns);

/* As scan_open, but gives only the rows that meet the conditions. If they do not fit the table, the
 * filter gets a failure, and no row is given. `filter` may be NULL. `stack` is as for program_new. */
Scan *filter_scan(Filter *filter, Recording *recording, const Table *table, const char *stack,
                  const FrameStyle *style, uint64_t wanted);

/* Whether the conditions can be applied to the table. Asking is no failure. */
bool filter_fits(const Filter *filter, Recording *recording, const Table *table,
                 const FrameStyle *style);
