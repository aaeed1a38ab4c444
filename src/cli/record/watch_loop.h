/* Runs `kymo watch`: waits for windows, keys and signals, and shows what comes. */
#pragma once

#include "views/pipeline/watch.h"

typedef struct WatchJob {
    WatchRequest request;
    const char *path;
    char **target;              /* the recorder's arguments that say what it records; or NULL */
    const char *record_options; /* or NULL */
    bool is_json;
    bool
        is_finished; /* the file was complete at the start, so a terminal shows it at its own pace */
} WatchJob;

/* Returns the exit status, as a verb does. */
int watch_run(const WatchJob *job, GError **error);
