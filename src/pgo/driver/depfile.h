/* Names the recordings in the rules that a compiler writes for make, so that a new one causes a rebuild. */
#pragma once

#include "pgo/driver/build.h"

/* Does nothing under --count, or if `path` is NULL or no regular file. */
bool depfile_add_recordings(const char *path, const BuildRequest *request, GError **error);
