/* How long the spans of each zone were, those under --trace-threshold included. */
#pragma once

#include "query/query.h"
#include "util/id_map.h"
#include "util/ranking.h"

/* Returns a table of Ranking by name, for the zones that `wanted` names. That is a name, perhaps without its
 * parameters, or a glob. */
GHashTable *zone_lengths_new(const Query *query, const char *wanted);

/* Fails because no zone that the query selects has that name. */
bool zone_fail_unknown(const Query *query, const char *wanted, GError **error);

/* For one recording, by the id of a string: whether `wanted` names it. */
typedef struct ZoneChoice {
    Recording *recording;
    const char *wanted;
    IdMap answers;
} ZoneChoice;

bool zone_is_chosen(ZoneChoice *choice, uint64_t name);
