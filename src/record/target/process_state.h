/* Whether a process that is not the caller's child runs, sleeps or is stopped. */
#pragma once

#include <sys/types.h>

/* Returns the letter by which /proc gives a process's state, or 0. */
char process_state(pid_t pid);
