/* Tells, before a program is run, whether the loader will preload the runtime into it.
 * Async-signal-safe; leaves errno alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum Obstacle {
    OBSTACLE_NONE, /* also if the program cannot be run at all */
    OBSTACLE_STATIC,
    OBSTACLE_PRIVILEGED,
    OBSTACLE_ARCHITECTURE,
    OBSTACLE_OTHER_LIBC,
    OBSTACLE_NO_ACCESS, /* to the runtime's file or to the channel */
    OBSTACLE_NO_ROOM,   /* under the limit on address space */
    OBSTACLE_COUNT,
} Obstacle;

/* For a script, it is its interpreter that counts. `path` is relative to `folder_fd`. */
Obstacle obstacle_of_program(int folder_fd, const char *path);

/* Whether to set the variables all the same: a static program ignores them, and passes them on. */
static inline bool obstacle_allows_preload(Obstacle obstacle)
{
    return obstacle == OBSTACLE_NONE || obstacle == OBSTACLE_STATIC;
}

/* Finds a program as execvp does, given the value of PATH or NULL. Returns `name` or `buffer`. */
const char *find_program(const char *name, const char *search_path, char *buffer, size_t size);
