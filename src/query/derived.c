/* The list of derived tables. */
#include "query/derived.h"

#include "query/derived_tasks.h"

const DerivedTable *const all_derived_tables[] = {
    &derived_processes,
    &derived_threads,
    NULL,
};
