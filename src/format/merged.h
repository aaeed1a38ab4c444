/* A merged file holds whole recordings, each after a chunk that gives its size and origin. No id in
 * any table has to be rewritten, and a recording is still known when it is met again. */
#pragma once

#include "format/recording.h"

#include <stdio.h>

/* Opens a file, merged or not. Returns an array that owns its recordings: at least one. */
GPtrArray *merged_open(const char *path, Progress *progress, GError **error);

/* The caller checks the stream for write errors. */
bool merged_write(const GPtrArray *recordings, FILE *out, GError **error);
