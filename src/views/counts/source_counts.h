/* The exact counts that the source view shows beside each line. */
#pragma once

#include "query/site_counts.h"

typedef struct SourceCounts {
    GArray *lines; /* of CountedLine */
    uint64_t whole;
    bool is_exact;
    SiteCounts *sites;
    GHashTable *by_place;
} SourceCounts;

/* Returns NULL if there are no counts. `spellings` are paths, as samples have them: a counted line
 * in one of those files takes that spelling. */
SourceCounts *source_counts_new(const Query *query, const GPtrArray *spellings);
void source_counts_free(SourceCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceCounts, source_counts_free)

typedef struct LineFacts {
    const CountedLine *line; /* NULL if it has no code */
    GString *outcomes;       /* of the choices made on it, or NULL */
} LineFacts;

LineFacts source_counts_at(const SourceCounts *counts, const char *file, uint64_t line);
