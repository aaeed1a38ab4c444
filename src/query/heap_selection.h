/* The blocks that a query's filter selects, so that the heap's size can be followed for them alone. */
#pragma once

#include "query/query.h"

/* Returns NULL if the query has no filter. Free it with g_hash_table_unref. */
GHashTable *heap_select_blocks(const Query *query, Recording *recording);

bool heap_selection_has(GHashTable *selection, uint64_t process, uint64_t id);
