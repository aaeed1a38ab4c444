/* The list of derived tables. */
#include "query/derived.h"

#include "query/derived_tasks.h"

#define ROWS_DERIVED_DECLS
#include "rows/declarations.inc"
#undef ROWS_DERIVED_DECLS

const DerivedTable *const all_derived_tables[] = {
    &derived_processes,
    &derived_threads,
#define ROWS_DERIVED
#include "rows/all.inc"
#undef ROWS_DERIVED
    NULL,
};
