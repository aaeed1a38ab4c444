/* kymo cc: runs one compiler command so that it counts, or so that it uses what was recorded. */
#pragma once

#include "pgo/driver/build.h"

/* Returns the paths of the recordings to use: `given`, unless gcc is running this as one of its
 * steps. Free them with g_strfreev. */
char **cc_recording_paths(char **given);

/* Returns the compiler's exit status. It means nothing if `error` is set. */
int cc_run(const BuildRequest *request, GError **error);
