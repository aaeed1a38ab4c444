/* Keeps the runtime's two variables out of the program's sight. See channel/preload.h. */
#pragma once

/* Returns the value, or NULL. It never calls getenv, which shells define for themselves.
 * `variables` may be NULL. Async-signal-safe. */
char *environment_get(char *const *variables, const char *name);

/* Takes the two out of the environment, and out of /proc/PID/environ. `initial` is the list that
 * the kernel put on the stack. */
void environment_hide(char **initial);
