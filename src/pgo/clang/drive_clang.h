/* `kymo cc` with clang. Only this folder needs LLVM's headers, and a build may leave it out. */
#pragma once

#include "pgo/driver/build.h"

/* `plan` is what clang printed for -###. Returns the exit status. */
int drive_clang(Build *build, const char *plan, GError **error);
