/* Tells, before a program is run, whether it is safe to preload the runtime into it.
 * Async-signal-safe; leaves errno alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Why the runtime does not see a program, or sees only a part of it. */
typedef enum SkipReason {
    SKIP_NONE, /* also if the program cannot be run at all */
    SKIP_STATIC,
    SKIP_VALGRIND,
    SKIP_PRIVILEGED,
    SKIP_UNREADABLE,
    SKIP_ARCHITECTURE,
    SKIP_OTHER_LIBC,
    SKIP_OLD_LIBC,
    SKIP_NO_LIBC,   /* so its threads are not the C library's */
    SKIP_NO_ACCESS, /* to the runtime's file or to the channel */
    SKIP_NO_ROOM,   /* under the limit on address space */
    SKIP_LONG_COMMAND,
    SKIP_OTHER_RECORDER,
    SKIP_INHERITED_FILTER,
    /* These arise while the program runs. */
    SKIP_OWN_FILTER,
    SKIP_OWN_DISPATCH,
    SKIP_SHARED_THREAD,
    SKIP_NO_CLOCK,
    SKIP_NO_TIMER,
    SKIP_TRACED,
    SKIP_REASON_COUNT,
} SkipReason;

enum { LIBRARY_NAME_BYTES = 64 };

typedef struct ProgramFacts {
    SkipReason skip_reason;
    bool is_script;
    bool is_loader;                     /* which takes the program as an argument */
    char sanitizer[LIBRARY_NAME_BYTES]; /* the sanitizer's library that it needs, or "" */
    uint64_t library_bits;              /* see program_may_need */
} ProgramFacts;

/* For a script, it is its interpreter that counts. `path` is relative to `folder_fd`. */
ProgramFacts inspect_program(int folder_fd, const char *path);

/* False only if the program does not list the library ahead of the C library. */
bool program_may_need(const ProgramFacts *program, const char *library);

/* Whether a library's name, or a list of libraries, has that of a sanitizer. */
bool names_a_sanitizer(const char *libraries);

/* Finds a program as execvp does, given the value of PATH or NULL. Returns `name` or `buffer`. */
const char *find_program(const char *name, const char *search_path, char *buffer, size_t size);
