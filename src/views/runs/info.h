/* Everything that `kymo info` tells of a recording. */
#pragma once

#include "query/scan/run_facts.h"
#include "views/core/result.h"

/* It lives no longer than its recording. */
typedef struct Info {
    const Recording *recording;
    char *id;
    char *started;       /* ISO 8601, in UTC; NULL if unknown */
    const char *command; /* NULL if unknown, like the sampler */
    const char *sampler;
    Outcome outcome;
    bool is_complete;
    uint64_t lost;
    Result *origins;  /* origin, id, host, command */
    Result *settings; /* setting, value */
    Result *losses;   /* source, lost */
    Result *tables;   /* table, rows, holds */
    Result *images;   /* path, build_id, size */
    GPtrArray *warnings;
} Info;

/* Of a merged file's recordings, counts are summed, and the other facts are those of the first. */
Info *info_build(const GPtrArray *recordings);
void info_free(Info *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Info, info_free)
