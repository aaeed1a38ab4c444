/* The list of sources. */
#include "record/count_source.h"
#include "record/perf_sampler.h"
#include "record/resources.h"
#include "record/runtime_link.h"
#include "record/waits.h"

const Source *const all_sources[] = {
    &perf_sampler_source, &runtime_link_source, &count_source,
    &waits_source,        &resources_source,    NULL,
};
