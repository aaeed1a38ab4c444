/* The pipeline view's table of streams, which `watch` shows too. */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "views/core/view.h"

enum {
    STREAM_HEADING,
    STREAM_STAGE,
    STREAM_DIRECTION,
    STREAM_PEER,
    STREAM_UNIT,
    STREAM_LABEL,
    STREAM_COUNT,
    STREAM_RATE,
    STREAM_THROUGHPUT,
    STREAM_LATENCY,
    STREAM_WAIT,
    STREAM_SMOOTHNESS,
    STREAM_DEVIATION,
    STREAM_MAX_LATENCY,
    STREAM_AGE,
    STREAM_BOTTLENECK,
};

Result *pipeline_streams_new(void);

/* Adds the streams of the stages that were steady. `stages` is from pipeline_judge. */
void pipeline_streams_add(Result *result, Recording *recording, const GPtrArray *stages);
