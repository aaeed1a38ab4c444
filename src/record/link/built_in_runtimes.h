/* Warns of programs and libraries that have a language's runtime linked into them, where no hook
 * can stand in front of it. */
#pragma once

#include "record/session/session.h"

/* A runtime is known by one of its messages, which stripping does not remove. */
typedef struct RuntimeSigns {
    const char *library;
    /* In two parts, or kymo's own file would have it. */
    const char *message_start;
    const char *message_end;
    const char *subject;
    /* In place of all those: a test of its own, and the words that follow the file's name. */
    bool (*is_built_in)(const Binary *binary);
    const char *warning;
} RuntimeSigns;

typedef struct BuiltInRuntimes BuiltInRuntimes;

/* Looks at each process's files as it ends, until it is freed. */
BuiltInRuntimes *built_in_runtimes_watch(Session *session, const RuntimeSigns *signs);
void built_in_runtimes_free(BuiltInRuntimes *watch);
