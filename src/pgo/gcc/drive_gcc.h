/* `kymo cc` with gcc, which runs each of its steps through `kymo cc` again. */
#pragma once

#include "pgo/driver/build.h"

/* In a step, these hold the build's folder and, under --use, the paths, one on a line. */
#define GCC_STEP_VARIABLE "KYMO_CC_FOLDER"
#define GCC_PATHS_VARIABLE "KYMO_CC_RECORDINGS"

/* Both return the exit status. `plan` is what gcc printed for -###. */
int drive_gcc(Build *build, const char *plan, GError **error);
int run_gcc_step(Build *build, GError **error);
