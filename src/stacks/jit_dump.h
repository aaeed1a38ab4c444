/* Follows a jitdump file, in which a runtime logs each piece of code that it generates or moves.
 * The format is in Linux's tools/perf/Documentation/jitdump-specification.txt. */
#pragma once

#include "stacks/code_names.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct JitDump JitDump;

typedef struct JitChange {
    CodeNames names;     /* for a move, only the start and the size */
    uint64_t moved_from; /* or 0 */
} JitChange;

/* Whether a mapped file has the name by which a runtime announces one. */
bool is_jit_dump_path(const char *path);

/* Returns NULL unless it is a file that belongs to `owner` or root. */
JitDump *jit_dump_open(const char *path, uid_t owner);
void jit_dump_free(JitDump *dump);

/* Learns how far the file has grown. */
void jit_dump_refresh(JitDump *dump);

/* Gives the next change that was made by `time`. Its files live as long as the dump, and the rest
 * until the next call. */
bool jit_dump_next(JitDump *dump, uint64_t time, JitChange *change);
