/* What each process used, by the kernel's own accounts. */
#pragma once

#include "query/query.h"
#include "tables/resources.h"

/* Readings added up, as one row of their table. It has the sums of the amounts, the highest of each
 * level, the last time, and the least exact kind of reading. */
typedef struct ResourceSum {
    Recording *recording;
    uint64_t row[RESOURCE_COLUMN_COUNT];
} ResourceSum;

typedef struct ResourceSums {
    GArray *processes; /* of ResourceSum */
    uint64_t total[RESOURCE_COLUMN_COUNT];
    bool has_gone; /* some process was gone before its last reading */
} ResourceSums;

ResourceSums *resource_sums_new(const Query *query);
void resource_sums_free(ResourceSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResourceSums, resource_sums_free)

/* Returns the most memory that any one process had resident, or 0. No filter applies. */
uint64_t resource_peak_resident(Recording *recording);
