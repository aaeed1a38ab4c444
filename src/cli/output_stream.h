/* Where a verb writes its product: standard output, or a file that appears whole or not at all. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct OutputStream {
    FILE *stream;
    char *path;
    char *temporary_path;
} OutputStream;

/* A `path` of NULL or "-" is standard output. It may not be that of one of the `recordings`. */
bool output_stream_open(OutputStream *output, const char *path, const GPtrArray *recordings,
                        GError **error);

/* Puts the file in place if `is_wanted` and all was written. Returns whether it did. */
bool output_stream_close(OutputStream *output, bool is_wanted, GError **error);
