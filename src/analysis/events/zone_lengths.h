/* How long the spans of each zone were, those under --trace-threshold included. */
#pragma once

#include "query/query.h"
#include "query/scan/zone_choice.h"
#include "util/ranking.h"

/* Returns a table of Ranking by name, for the zones that `wanted` names. That is a name, perhaps without its
 * parameters, or a glob. */
GHashTable *zone_lengths_new(const Query *query, const char *wanted);

/* Fails because no zone that the query selects has that name. */
bool zone_fail_unknown(const Query *query, const char *wanted, GError **error);
