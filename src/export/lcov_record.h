/* One source file's coverage, in a form that passes the checks of lcov 2. */
#pragma once

#include "query/site_counts.h"

typedef struct LcovFunction {
    const CountedFunction *counted;
    uint32_t line;
    uint32_t last_line; /* 0 where the one that lcov works out will do */
    uint64_t entries;
    bool needs_lambda_mark;
} LcovFunction;

typedef struct LcovBranch {
    uint32_t line;
    uint32_t block; /* the number of its site in the line */
    uint32_t outcome;
    uint64_t count;
    uint64_t site_total;
} LcovBranch;

typedef struct LcovRecord {
    GArray *functions; /* these two are in the order of their lines */
    GArray *branches;
    GTree *lines; /* their counts, by their numbers */
    unsigned functions_left_out;
    unsigned branches_left_out;
} LcovRecord;

/* lcov takes a function whose name has this for a lambda, whose first line may run without it. */
#define LCOV_LAMBDA_MARK "{lambda("

/* `sites` are sorted by place, and then by number. */
LcovRecord *lcov_record_new(CountedSite *const *sites, guint site_count, const CountedLine *lines,
                            guint line_count);
void lcov_record_free(LcovRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LcovRecord, lcov_record_free)
