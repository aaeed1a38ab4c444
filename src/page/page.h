/* Writes recordings as one HTML file that holds its own data, script and style. */
#pragma once

#include "views/core/view.h"

#include <stdio.h>

/* Some of the query's recordings, one after another, which the page can set against others. */
typedef struct PageOperand {
    const char *name;
    const char *word;  /* what `kymo diff` takes for it, quoted for a shell */
    const char *files; /* likewise, for `kymo report`; these two are NULL for a part of a file */
    guint first;
    guint count;
} PageOperand;

typedef struct PageRequest {
    Query query; /* its metric is the one that the page opens with, or NULL for the first */
    SearchPaths paths;
    bool omits_code;
    GArray *operands;  /* of PageOperand */
    bool compares;     /* there are two operands, old and new, which are never added up */
    const char *files; /* what `kymo report` takes for all of the recordings, quoted for a shell */
    const char *options; /* likewise, for the conditions and the style; each word follows a space */
} PageRequest;

/* Metrics and tables that the filter does not fit are left out, with a notice. It is a failure if
 * that leaves none, or not the query's metric. The caller checks the stream for write errors. */
bool page_write(const PageRequest *request, FILE *out, GError **error);
