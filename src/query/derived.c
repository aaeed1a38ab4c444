/* The list of derived tables. */
#include "query/derived.h"

#include "query/derived_heap.h"
#include "query/derived_tasks.h"

const DerivedTable *const all_derived_tables[] = {
    &derived_processes,
    &derived_threads,
    &derived_heap_blocks,
    &derived_heap_peak,
    &derived_heap_sizes,
    &derived_mappings,
    NULL,
};
