/* The list of sources. */
#include "record/perf_sampler.h"

const Source *const all_sources[] = {
    &perf_sampler_source,
    NULL,
};
