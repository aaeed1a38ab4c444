/* The name, start and command line of a live task. Free the texts with g_free. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* With a `tid` of 0, it is the main thread's. Returns [unknown] for a task that is gone. */
char *live_task_name(pid_t pid, pid_t tid);

/* Returns when a process began, or `time` if that cannot be told. It may be before the clock's 0, and
 * then it wraps round. */
uint64_t live_start_time(pid_t pid, uint64_t time);

/* Returns its command line or title, with the secrets masked. Returns NULL if it cannot be read, or if
 * the process no longer has the name that it is known by. */
char *live_command(pid_t pid, const char *known_name);
