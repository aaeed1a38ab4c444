/* Records a command, or a running process. It takes over the process's signals, children and standard input
 * and output, so call it once, from the main thread. */
#pragma once

#include "record/session/options.h"
#include "util/progress.h"

#include <glib.h>

/* `wait_status` gets the program's status as waitpid gives it, or that of a death by SIGINT if
 * Ctrl-C came after its end. It is 0 if the program never started, or was attached to.
 * If recording fails after the start, the program runs to its end before this returns false. */
bool record_command(const RecordOptions *options, Progress *progress, int *wait_status,
                    GError **error);
