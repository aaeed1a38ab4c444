/* Temporary files, for work that is too large for memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Returns a file with no name in TMPDIR, to write and then read; or NULL with errno set. */
FILE *scratch_open(void);

/* The same as a descriptor, or -1. */
int scratch_open_fd(void);

/* Fails with an errno that such a file gave. */
bool fail_scratch(GError **error, int number);
