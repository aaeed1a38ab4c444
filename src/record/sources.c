/* The list of sources. */
#include "record/perf_sampler.h"
#include "record/resources.h"
#include "record/waits.h"

#define ROWS_SOURCE_DECLS
#include "rows/declarations.inc"
#undef ROWS_SOURCE_DECLS

const Source *const all_sources[] = {
    &perf_sampler_source,
#define ROWS_SOURCES
#include "rows/all.inc"
#undef ROWS_SOURCES
    &waits_source,
    &resources_source,
    NULL,
};
