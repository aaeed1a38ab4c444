/* A set of heap blocks, so that the heap's size can be followed for them alone. */
#pragma once

#include "query/scan/scan.h"

/* Returns the set of the blocks that a scan of kymo_heap_blocks gives. Free it with
 * g_hash_table_unref. */
GHashTable *heap_selection_read(Scan *blocks);

bool heap_selection_has(GHashTable *selection, uint64_t process, uint64_t id);
