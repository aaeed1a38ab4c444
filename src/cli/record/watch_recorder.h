/* The `kymo record` that `kymo watch` runs. */
#pragma once

#include "record/target/job.h"

typedef struct WatchedRun {
    Job *job;        /* its child is the recorder, until that has ended */
    int exit_status; /* for a verb to return */
    int output_fd;   /* holds what the program would have written to the terminal; or -1 */
} WatchedRun;

/* `options` are more options of `record`, as a shell would split them, or NULL. If `job` keeps its
 * group, the program neither reads from the terminal nor writes to it. */
bool watched_run_start(WatchedRun *run, Job *job, const char *path, const char *options,
                       char **target, GError **error);

/* Notes the run's end, if it has come. With `waits`, it tends the job until then. */
void watched_run_reap(WatchedRun *run, bool waits);

/* Returns the last of the output that is held. Free it with g_free. */
char *watched_run_tail(const WatchedRun *run);

/* Copies the output that is held to standard output, and lets go of it. */
void watched_run_release_output(WatchedRun *run);
