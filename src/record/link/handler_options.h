/* What the sources inside the program add to the command line. */
#pragma once

#include "record/link/runtime_handler.h"

/* Returns the SourceFlags of every handler. */
GPtrArray *handler_flags(void);

/* Returns the sampling rate for a command, unless the user gives one. `command` may be NULL. */
int default_rate_hz(char *const *command);

SourceNeed handler_need(const RuntimeHandler *handler, const Session *session);

/* Lowers the rate for a program whose work is mostly in threads that a language samples by a timer. perf cannot
 * spare single threads, and would interrupt those for samples that are thrown away. */
int rate_for_timed_threads(int rate_hz);
