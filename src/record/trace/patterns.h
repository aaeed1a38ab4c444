/* What --trace names: [IMAGE:]GLOB, where a probe's provider may stand for the image. */
#pragma once

#include "channel/trace/plan.h"

#include <glib.h>

typedef struct TracePattern {
    const char *text; /* as the user gave it */
    char *image;      /* or NULL */
    char *glob;
    char *end_glob;          /* of START..DONE, or NULL */
    uint32_t text_arguments; /* of PROBE(str), a bit for each */
    bool is_for_probes;      /* it is written in one of those two ways */
    uint8_t matched_ends;    /* a bit for each of the two globs */
    bool has_matched;
} TracePattern;

/* Returns an array of TracePattern. */
GArray *trace_patterns_new(const GPtrArray *texts);

bool trace_pattern_has_image(const TracePattern *pattern, const char *path);

/* `name` is as reports show it. */
bool trace_pattern_has_function(const TracePattern *pattern, const char *name);

/* `glob` is one of the pattern's two. */
bool trace_pattern_has_probe(const TracePattern *pattern, const char *glob, const char *path,
                             const char *provider, const char *name);
