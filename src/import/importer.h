/* Turns another tool's profile into a recording. */
#pragma once

#include "util/progress.h"

#include <glib.h>
#include <stdbool.h>

/* Any of it may be NULL or 0. */
typedef struct ImportOptions {
    const char *host;
    GPtrArray *tags;  /* of KEY=VALUE */
    const char *root; /* a folder that holds the profiled machine's binaries, at their paths */

    /* What the numbers of folded stacks are: a metric with its unit, or samples of CPU time. */
    const char *metric;
    const char *unit;
    int rate_hz;

    Progress *progress;
} ImportOptions;

/* Tells the format from the content. On failure, what was written to `fd` is of no use. */
bool import_file(const char *path, int fd, const ImportOptions *options, GError **error);
