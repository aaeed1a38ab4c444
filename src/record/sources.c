/* The list of sources. */
#include "pgo/harvest/count_source.h"
#include "record/link/runtime_link.h"
#include "record/resources/resources.h"
#include "record/samplers/perf_sampler.h"
#include "record/waits/waits.h"

const Source *const all_sources[] = {
    &perf_sampler_source, &runtime_link_source, &count_source,
    &waits_source,        &resources_source,    NULL,
};
