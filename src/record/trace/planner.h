/* Makes a plan for each image that the patterns match anything in, and says what it has left alone. */
#pragma once

#include "record/trace/probe_tables.h"
#include "record/trace/targets.h"

typedef struct ImagePlan {
    ImageTargets *targets;
    const Plan *plan; /* or NULL */
    int segment;
} ImagePlan;

typedef struct Planner {
    Writer *writer;
    GArray *patterns;
    ProbeTables *probes;
    GPtrArray *plans; /* of ImagePlan */
} Planner;

Planner planner_new(Writer *writer, const GPtrArray *patterns);

/* It warns of the patterns that have matched nothing, and of inlined calls. */
void planner_finish(Planner *planner);

/* Plans at the first call for an image. */
const ImagePlan *planner_plan(Planner *planner, Image *image);

/* Returns NULL for an id that it has not given out. */
const ImagePlan *planner_find(const Planner *planner, int segment);
