/* kymo cc: runs one compiler command so that it counts, or so that it uses what was recorded. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct BuildRequest {
    char **command;
    bool counts_all;
    GPtrArray *recordings; /* to use; NULL to count */
    const char *recordings_name;
    char **paths; /* as the user gave them */
} BuildRequest;

/* gcc runs each of its steps through kymo again. Under --use this has the paths, one on a line. */
#define GCC_PATHS_VARIABLE "KYMO_CC_RECORDINGS"

/* Returns the compiler's exit status. It means nothing if `error` is set. */
int build_run(const BuildRequest *request, GError **error);
