/* Tells, before a program is run, whether it is safe to preload the runtime into it.
 * Async-signal-safe; leaves errno alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Why the runtime does not see a program, or sees only a part of it. */
typedef enum Obstacle {
    OBSTACLE_NONE, /* also if the program cannot be run at all */
    OBSTACLE_STATIC,
    OBSTACLE_VALGRIND,
    OBSTACLE_PRIVILEGED,
    OBSTACLE_UNREADABLE,
    OBSTACLE_ARCHITECTURE,
    OBSTACLE_OTHER_LIBC,
    OBSTACLE_OLD_LIBC,
    OBSTACLE_NO_LIBC,   /* so its threads are not the C library's */
    OBSTACLE_NO_ACCESS, /* to the runtime's file or to the channel */
    OBSTACLE_NO_ROOM,   /* under the limit on address space */
    OBSTACLE_LONG_COMMAND,
    OBSTACLE_OTHER_RECORDER,
    OBSTACLE_INHERITED_FILTER,
    /* These arise while the program runs. */
    OBSTACLE_OWN_FILTER,
    OBSTACLE_OWN_DISPATCH,
    OBSTACLE_SHARED_THREAD,
    OBSTACLE_NO_CLOCK,
    OBSTACLE_NO_TIMER,
    OBSTACLE_TRACED,
    OBSTACLE_COUNT,
} Obstacle;

enum { LIBRARY_NAME_BYTES = 64 };

typedef struct ProgramFacts {
    Obstacle obstacle;
    bool is_script;
    bool is_loader;                     /* which takes the program as an argument */
    char sanitizer[LIBRARY_NAME_BYTES]; /* the sanitizer's library that it needs, or "" */
} ProgramFacts;

/* For a script, it is its interpreter that counts. `path` is relative to `folder_fd`. */
ProgramFacts inspect_program(int folder_fd, const char *path);

/* Whether a library's name, or a list of libraries, has that of a sanitizer. */
bool names_a_sanitizer(const char *libraries);

/* Finds a program as execvp does, given the value of PATH or NULL. Returns `name` or `buffer`. */
const char *find_program(const char *name, const char *search_path, char *buffer, size_t size);
