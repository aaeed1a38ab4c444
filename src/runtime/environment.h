/* Keeps the runtime's two variables out of the program's sight, and puts them back for the
 * programs that it runs. It never calls getenv or setenv, which shells define for themselves. */
#pragma once

#include <stddef.h>

/* Returns the value, or NULL. `variables` may be NULL. Async-signal-safe. */
char *environment_get(char *const *variables, const char *name);

/* Takes the runtime out of the process's own environment. */
void environment_hide(void);

/* Puts it back there, for the C library's functions that start programs without a hook. */
void environment_expose(void);

/* How much room environment_extend needs. Async-signal-safe. */
size_t environment_extended_bytes(char *const *variables);

/* Returns a copy of the list that has the runtime, made in `room`. Async-signal-safe. */
char **environment_extend(char *const *variables, void *room);
