/* The source that preloads the runtime, and passes its records to their handlers. */
#pragma once

#include "record/session/session.h"

/* It comes after the perf sampler, which may be the one that follows processes and threads. */
extern const Source runtime_link_source;
