/* The exact counts of any number of recordings, summed site by site. Text lives as long as they do. */
#pragma once

#include "query/query.h"
#include "tables/counts.h"

typedef struct CountedOutcome {
    const char *label;
    const char *target; /* a linker name, or "" */
    uint64_t count;
} CountedOutcome;

typedef struct CountedSite {
    const struct CountedFunction *function;
    uint32_t number;
    SiteKind kind;
    const char *detail;
    const char *file;
    uint32_t line;
    uint32_t column;
    uint64_t total;
    GArray *outcomes; /* in the order of the code; for a table of values, the commonest first */
} CountedSite;

typedef struct CountedFunction {
    const char *name;
    const char *mangled;
    const char *home; /* its unit or its file */
    uint64_t checksum;
    CountPhase phase;
    GHashTable *sites; /* by number */
} CountedFunction;

typedef struct SiteCounts {
    GPtrArray *functions;
    GPtrArray *sites; /* those of one function are in order */
} SiteCounts;

/* Whether the copies that units have of a header's function stay apart, or are summed. */
typedef enum CountGrain { COUNTS_BY_UNIT, COUNTS_BY_FILE } CountGrain;

SiteCounts *site_counts_load(const Query *query, CountGrain grain);
void site_counts_free(SiteCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteCounts, site_counts_free)

static inline const CountedOutcome *site_outcome_at(const CountedSite *site, guint index)
{
    return &g_array_index(site->outcomes, CountedOutcome, index);
}

/* Returns 0 for an outcome that the site lacks. */
uint64_t site_outcome_count(const CountedSite *site, const char *label);

/* Returns "LABEL=COUNT; LABEL=COUNT". Free it with g_free. */
char *site_outcomes_text(const CountedSite *site);

/* Sorts by file, line and column. Takes pointers to elements, as g_ptr_array_sort gives them. */
int site_compare_places(const void *left, const void *right);

typedef struct CountedLine {
    const char *file;
    uint32_t line;
    uint64_t count;
    bool is_exact;
    const char *function; /* one of those that have code there */
    const char *mangled;
} CountedLine;

#define INEXACT_LINES \
    "line counts assume that each call returned; --count=all also sees exit, longjmp and throw"

/* Returns an array of CountedLine, sorted by file and line. */
GArray *line_counts_load(const Query *query);

/* Whether any of the recordings has counts; the other fails with the remedy if none has. */
bool query_has_counts(const Query *query);
bool query_check_counts(const Query *query, GError **error);
