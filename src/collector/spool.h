/* Holds the recording's bytes in memory, and moves them to its file. */
#pragma once

#include "files/output.h"

#include <stdint.h>

typedef struct Spool {
    const char *path;
    uint64_t limit_bytes;
    int fd;          /* for the writer */
    Output *output;  /* NULL until it is opened */
    bool has_failed; /* and the user has been told */
} Spool;

/* With `is_lazy`, the file is not touched until bytes are first moved to it. */
Spool spool_new(const char *path, uint64_t limit_bytes, bool is_lazy);

/* Moves all that is held. */
void spool_empty(Spool *spool);

/* The same, if it holds as much as its limit. */
void spool_empty_if_full(Spool *spool);

/* Says once, on standard error, why there will be no recording. */
void spool_fail(Spool *spool, const char *cause);

void spool_close(Spool *spool);
