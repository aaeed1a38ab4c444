/* What the runtime's system and popen share. The C library's own start their shell past every hook,
 * so the runtime could reach it only by putting its variables where the program would see them. */
#pragma once

#include <spawn.h>

/* Starts `sh -c`, as the C library does. Returns 0, or the error number. */
int shell_spawn(pid_t *pid, const char *command, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes);

/* Returns the status, or -1. It is a cancellation point. */
int shell_wait(pid_t pid);

/* A mutex that is free in the child of a fork. No hook sees it. */
void shell_lock(void);
void shell_unlock(void);
