/* Follows the program into one that it runs, whatever environment it gives that. It may be called in
 * the child of a vfork. Async-signal-safe. */
#pragma once

#include <spawn.h>
#include <stdbool.h>

typedef struct ProgramStart ProgramStart;

struct ProgramStart {
    /* Makes the real call with these lists. Returns 0, or the error number. */
    int (*run)(const ProgramStart *start, char *const *arguments, char *const *variables);
    void *function; /* for `run` */
    int folder_fd;
    const char *path;
    bool searches; /* in PATH */
    char *const *arguments;
    char *const *variables;
    int flags; /* of execveat */

    bool is_in_child; /* the rest is for posix_spawn */
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

/* Runs the program, with the runtime in it where that is safe. Returns what `run` does. */
int follow_program(const ProgramStart *start);

/* As posix_spawn, with the process's own environment. */
int follow_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const *arguments);
