/* The recording's file. It has a temporary name until the program has started, so that a failed
 * start overwrites nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Output {
    int fd;
    char *path;
    char *temporary_path; /* NULL once committed, and for a device or pipe */
} Output;

bool output_open(Output *output, const char *path, GError **error);

/* Changes the final name to another in the same folder. It does nothing once that is committed. */
bool output_redirect(Output *output, const char *path, GError **error);

/* Keeps any file of the final name as PATH.old, and takes its place. On failure, the recording
 * stays under its temporary name, which the error gives. */
bool output_commit(Output *output, GError **error);

/* Removes the file unless it was committed. Returns the errno of a write that failed late, or 0. */
int output_close(Output *output);
