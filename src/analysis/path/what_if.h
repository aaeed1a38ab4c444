/* How much sooner a run would end if a function or a program were faster. See docs/critical-path.md. */
#pragma once

#include "query/query.h"

enum { MAX_CANDIDATES = 128 };

typedef struct WhatIf {
    const char *name; /* lives as long as the recordings */
    bool is_program;
    uint64_t critical_ns; /* its time on the path, with its callees */
    double saving_ns;
    /* Its bounds, where the edges leave it open. */
    double least_ns;
    double most_ns;
} WhatIf;

/* Returns an array of WhatIf: those that --function names, or else the heaviest on the path and off it. */
GArray *what_if_candidates(const Query *query, const GPtrArray *names);

/* Adds the savings in one recording. `share` of each candidate's time is taken off, in the events that the
 * filter selects. Bounds take two more replays. `has_blind_path` says that edges are missing from the path. */
void what_if_replay(const Query *query, Recording *recording, double share, bool has_blind_path,
                    GArray *candidates);

/* Gives the most that the run could save if each candidate did not wait at all. */
void what_if_gone(const Query *query, Recording *recording, GArray *candidates,
                  double most_ns[MAX_CANDIDATES]);
