/* Starts the program exactly as the shell would have. */
#pragma once

#include "record/session/options.h"
#include "record/target/job.h"
#include "record/target/orphans.h"

#include <sys/resource.h>

typedef struct Launch {
    Job job;
    Orphans orphans;
    struct rlimit file_limit; /* the recorder raises it, and the program must get it unchanged */
} Launch;

/* Call before any thread is started. The signals stay blocked for the life of the process. */
bool launch_prepare(Launch *launch, const RecordOptions *options, GError **error);

/* If Ctrl-C has come since the program's end, makes `wait_status` that of a death by SIGINT, so
 * that it ends a shell's loop as it would at any other moment. */
void launch_close(Launch *launch, int *wait_status);

/* Returns once the program has been executed. Fails with FAILURE_NOT_FOUND or
 * FAILURE_NOT_EXECUTABLE where env(1) would exit with 127 or 126. */
bool launch_start(Launch *launch, char **command, char **environment, GError **error);

/* Tends the job, and returns its news. */
SignalNews launch_relay_signals(Launch *launch);
