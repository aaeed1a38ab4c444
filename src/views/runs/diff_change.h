/* How one function changed between two sets of runs. */
#pragma once

#include "analysis/noise.h"
#include "query/call_tree.h"

enum { OLD, NEW, SIDES };

typedef struct Change {
    const char *name;
    const char *image;
    RunSums totals[SIDES];
    double selves[SIDES];
    const CallTree *last_run;
    double last_total; /* in that run */

    double own_code[SIDES]; /* the mean of its own weight, with that of the code inlined into it */
    GHashTable *copies;     /* where it is inlined, by the Change of the real function; or NULL */

    double old;
    double new;
    double noise;
    bool is_significant;
} Change;

/* Notes what is inlined where in one run. `changes` is by function id. */
void changes_add_inlining(Change *const *changes, const CallTree *run, int side, size_t run_count);

/* Revises the verdict on a sampled function that is inlined, once all have their own verdicts.
 * `least` is the smallest change that counts. */
bool change_is_significant_inlined(const Change *change, double least);
