/* Records a command, or a running process. It takes over the process's signals, children and standard input
 * and output, so call it once, from the main thread. */
#pragma once

#include "format/progress.h"
#include "record/options.h"

#include <glib.h>

/* `exit_status` gets the program's status as a shell would give it, or -1 if it never started;
 * for a process that was attached to, 0.
 * If recording fails after the start, the program runs to its end before this returns false. */
bool record_command(const RecordOptions *options, Progress *progress, int *exit_status,
                    GError **error);
