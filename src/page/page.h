/* Writes recordings as one HTML file that holds its own data, script and style. */
#pragma once

#include "views/core/view.h"

#include <stdio.h>

typedef struct PageRequest {
    Query query; /* its metric is the one that the page opens with, or NULL for the first */
    SearchPaths paths;
    bool omits_code;
    const char *arguments; /* what `kymo report` needs to see the same events, quoted for a shell */
} PageRequest;

/* Metrics and tables that the filter does not fit are left out, with a notice. It is a failure if
 * that leaves none, or not the query's metric. The caller checks the stream for write errors. */
bool page_write(const PageRequest *request, FILE *out, GError **error);
