/* Makes the environment that loads the runtime into a program. Async-signal-safe.
 *
 * It is the program's own, with two entries added at the end: LD_PRELOAD and the channel's. The
 * loader takes the last LD_PRELOAD, so an earlier one stays as it is, and the runtime restores the
 * environment exactly by dropping the two. */
#pragma once

#include "channel/channel.h"
#include "channel/skip_reason.h"

#define PRELOAD_VARIABLE "LD_PRELOAD"

/* Returns the value in an entry of an environment, or NULL if it has another name. */
char *variable_value(char *entry, const char *name);

/* Returns the last value that a list gives a variable, or NULL. `variables` may be NULL. */
char *variable_last_value(char *const *variables, const char *name);

/* Whether the loader will list the program's libraries in place of running it, as for ldd. */
bool preload_would_be_listed(const ProgramFacts *program, char *const *arguments,
                             char *const *variables);

/* How much room preload_environment needs. */
size_t preload_environment_bytes(const Channel *channel, char *const *variables);

/* Returns the new list, made in `room`. It shares the strings of the old one. */
char **preload_environment(const Channel *channel, const ProgramFacts *program,
                           char *const *variables, void *room);
