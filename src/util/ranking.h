/* Percentiles of values, some of which stand for many. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Zeroed memory is empty. */
typedef struct Ranking {
    GArray *singles;
    GArray *repeated;
    uint64_t count;
    bool is_sorted;
} Ranking;

void ranking_add(Ranking *ranking, uint64_t value, uint64_t count);
void ranking_add_all(Ranking *ranking, const Ranking *other);
void ranking_clear(Ranking *ranking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ranking, ranking_clear)

/* Ranks count from 1, for the least, and are kept within the count. Returns 0 if it is empty. */
uint64_t ranking_at(Ranking *ranking, uint64_t rank);

/* By nearest rank. */
uint64_t ranking_percentile(Ranking *ranking, double percent);
